// One model's queue, workers, sequences and deadlines.
#pragma once

#include <condition_variable>
#include <list>
#include <thread>
#include <unordered_map>
#include <variant>

#include "native/serve/metrics.h"
#include "native/serve/version.h"

namespace sylvite::serve {

/// The outputs that a request asked for, or why it has none.
using Outcome = std::variant<std::vector<Tensor>, Refusal>;

struct Submission {
  InferRequest request;
  /// Called once, from any thread and by the deadline.
  std::function<void(const InferRequest&, const Outcome&)> deliver;
};

/// A free worker takes the oldest request at once, with those behind it that can join it. So nothing waits for a batch
/// to fill, and batches grow with the load. A sequence's requests run one at a time, in the order in which they came.
class Scheduler {
 public:
  Scheduler(std::shared_ptr<const Version> version, const Options& options, const ModelMetrics& metrics);
  ~Scheduler();

  [[nodiscard]] std::shared_ptr<const Version> version() const;
  /// Requests that have been submitted, and sequences that are open, finish on the version that they began with.
  void replace(std::shared_ptr<const Version> version);

  /// A request that is refused changes no state.
  void submit(std::vector<Submission> submissions);

  /// Gives whether the workers have all become free within that time.
  bool await_rest(Clock::duration time);

 private:
  struct Job;
  using Jobs = std::list<std::shared_ptr<Job>>;

  struct Sequence {
    std::shared_ptr<const Version> version;  ///< Null unless it is open.
    State state;
    bool is_busy = false;
    Jobs waiting;  ///< For the one that makes it busy.
    Clock::time_point expiry;
  };

  struct Worker {
    Jobs batch;
    Model* cancelled = nullptr;  ///< The instance that runs the batch, once nobody waits for that.
    std::jthread thread;
  };

  void work(size_t worker, const std::stop_token& stop);
  void keep_time(const std::stop_token& stop);

  // These need the lock. The jobs that they end are delivered later, without it.
  void admit(const std::shared_ptr<Job>& job);
  void prepare(Job& job, const Sequence* sequence) const;
  Jobs shed();
  Jobs take_batch();
  void end(const std::shared_ptr<Job>& job, Outcome outcome, Jobs& ended);
  bool enqueue_next(Sequence& sequence, Jobs& ended);
  Jobs expire();
  void publish() const;

  // These let go of it for a while.
  void run(size_t worker, std::unique_lock<std::mutex>& lock, Jobs jobs);
  void deliver(std::unique_lock<std::mutex>& lock, Jobs ended);

  const Options& options_;
  ModelMetrics metrics_;
  mutable std::mutex mutex_;
  std::condition_variable has_jobs_;
  std::condition_variable has_earlier_deadline_;
  std::condition_variable has_rested_;
  std::shared_ptr<const Version> version_;
  Jobs queue_;
  size_t waiting_count_ = 0;  ///< Of those in sequences.
  std::unordered_map<std::string, Sequence> sequences_;
  Clock::time_point alarm_;
  // Of the last call that succeeded. Until there is one, requests run alone.
  Clock::duration last_call_{};
  double elements_a_second_ = 0;
  std::vector<Worker> workers_;
  std::jthread timekeeper_;
};

}  // namespace sylvite::serve
