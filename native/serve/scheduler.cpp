#include "native/serve/scheduler.h"

#include <algorithm>
#include <utility>

#include "native/serve/batch.h"

namespace sylvite::serve {

// Idle sequences are swept away this often. A request for one that has just expired is refused all the same.
constexpr std::chrono::seconds sweep_period{1};
// A longer call gains little from more samples, which only make the first ones wait, and take memory.
constexpr double most_joined_seconds = 0.25;
// A shorter call is not worth sharing with a worker that must first wake up.
constexpr double least_shared_seconds = 500e-6;
// Under overload, a request needs the time of this many calls left. A batch takes half of that, so it can still grow.
constexpr int calls_to_spare = 3;

struct Scheduler::Job : Submission {
  Clock::time_point arrival;
  Clock::time_point deadline;
  std::shared_ptr<const Version> version{};
  Call call{};  ///< Once a worker has taken the job, this is the worker's.
  int64_t samples = 0;
  double elements = 0;               ///< Of its inputs, as a measure of its work.
  std::optional<Outcome> outcome{};  ///< Set once. The deadline may set it while a worker still has the job.

  [[nodiscard]] bool has_ended() const { return outcome.has_value(); }
  [[nodiscard]] Refusal lateness(std::string_view how) const {
    return {Status::deadline_passed, formatted("the deadline of {:g} s {}", seconds_of(deadline - arrival), how)};
  }
};

Scheduler::Scheduler(std::shared_ptr<const Version> version, const Options& options, const ModelMetrics& metrics)
    : options_(options), metrics_(metrics), version_(std::move(version)), workers_(options.workers) {
  for (size_t i = 0; i < workers_.size(); ++i)
    workers_[i].thread = std::jthread([this, i](const std::stop_token& stop) { work(i, stop); });
  timekeeper_ = std::jthread([this](const std::stop_token& stop) { keep_time(stop); });
}

Scheduler::~Scheduler() {
  {
    const std::scoped_lock lock(mutex_);
    for (Worker& worker : workers_) worker.thread.request_stop();
    timekeeper_.request_stop();
  }
  has_jobs_.notify_all();
  has_earlier_deadline_.notify_all();
  for (Worker& worker : workers_) worker.thread.join();
}

std::shared_ptr<const Version> Scheduler::version() const {
  const std::scoped_lock lock(mutex_);
  return version_;
}

void Scheduler::replace(std::shared_ptr<const Version> version) {
  const std::scoped_lock lock(mutex_);
  version_.swap(version);
}

bool Scheduler::await_rest(Clock::duration time) {
  std::unique_lock lock(mutex_);
  return has_rested_.wait_for(lock, time, [&] { return std::ranges::all_of(workers_, &Jobs::empty, &Worker::batch); });
}

void Scheduler::submit(std::vector<Submission> submissions) {
  const Clock::time_point now = Clock::now();
  Jobs refused;
  {
    const std::scoped_lock lock(mutex_);
    for (Submission& submission : submissions) {
      const double timeout = std::min(submission.request.timeout.value_or(infinity), options_.timeout);
      const auto job = std::make_shared<Job>(Job{std::move(submission), now, now + duration_of(timeout)});
      try {
        admit(job);
      } catch (const std::exception&) {
        refused.emplace_back(job)->outcome = current_refusal();
      }
    }
    publish();
  }
  if (refused.size() < submissions.size()) has_jobs_.notify_one();
  for (const auto& job : refused) job->deliver(job->request, *job->outcome);
}

void Scheduler::admit(const std::shared_ptr<Job>& job) {
  const std::string& id = job->request.sequence;
  const auto found = id.empty() ? sequences_.end() : sequences_.find(id);
  Sequence* const sequence = found == sequences_.end() ? nullptr : &found->second;
  const bool must_wait = sequence != nullptr && sequence->is_busy;
  if (sequence != nullptr && !must_wait && sequence->expiry <= job->arrival) sequence->version = nullptr;
  // A request that is wrong is told so even when there is no room for it.
  if (!must_wait) prepare(*job, sequence);
  if (queue_.size() + waiting_count_ >= options_.most_queued) {
    refuse(Status::unavailable, "the queue is full, with {} that --max-queue allows; try again soon",
           counted(options_.most_queued, "request"));
  }
  if (!id.empty() && sequence == nullptr && sequences_.size() >= options_.most_sequences) {
    refuse(Status::unavailable, "the model has {} that --max-sequences allows; try again when one has ended",
           counted(options_.most_sequences, "open sequence"));
  }
  if (!id.empty()) sequences_[id].is_busy = true;
  (must_wait ? sequence->waiting : queue_).push_back(job);
  waiting_count_ += must_wait ? 1 : 0;
  if (job->deadline < alarm_) {
    alarm_ = job->deadline;
    has_earlier_deadline_.notify_one();
  }
}

void Scheduler::prepare(Job& job, const Sequence* sequence) const {
  const bool continues = !job.request.sequence.empty() && !job.request.starts;
  if (continues && (sequence == nullptr || !sequence->version)) {
    fail("sequence {} is unknown: it was never started with sequence_start, has ended, or has expired after {} s idle",
         job.request.sequence, options_.sequence_timeout);
  }
  job.version = continues ? sequence->version : version_;
  job.call = job.version->prepare(job.request, continues ? sequence->state : State{});
  job.samples = count_samples(*job.version, job.call);
  job.elements = 1;
  for (const Tensor& input : job.call.inputs) job.elements += static_cast<double>(input.size());
}

/// For a job that is in the queue or with a worker.
void Scheduler::end(const std::shared_ptr<Job>& job, Outcome outcome, Jobs& ended) {
  if (job->has_ended()) return;
  job->outcome = std::move(outcome);
  ended.push_back(job);
  if (job->request.sequence.empty()) return;
  const auto entry = sequences_.find(job->request.sequence);
  Sequence& sequence = entry->second;
  if (!std::holds_alternative<Refusal>(*job->outcome)) {
    sequence.version = job->request.ends ? nullptr : job->version;
    sequence.state = job->version->state_after(job->call);
  }
  sequence.expiry = Clock::now() + duration_of(options_.sequence_timeout);
  sequence.is_busy = enqueue_next(sequence, ended);
  if (!sequence.is_busy && !sequence.version) sequences_.erase(entry);
}

bool Scheduler::enqueue_next(Sequence& sequence, Jobs& ended) {
  while (!sequence.waiting.empty()) {
    --waiting_count_;
    Job& job = *sequence.waiting.front();
    try {
      prepare(job, &sequence);
    } catch (const std::exception&) {
      job.outcome = current_refusal();
      ended.splice(ended.end(), sequence.waiting, sequence.waiting.begin());
      continue;
    }
    queue_.splice(queue_.end(), sequence.waiting, sequence.waiting.begin());
    has_jobs_.notify_one();
    return true;
  }
  return false;
}

void Scheduler::publish() const {
  metrics_.queued.Set(static_cast<double>(queue_.size() + waiting_count_));
  metrics_.sequences.Set(static_cast<double>(sequences_.size()));
}

void Scheduler::deliver(std::unique_lock<std::mutex>& lock, Jobs ended) {
  publish();
  lock.unlock();
  for (const auto& job : ended) job->deliver(job->request, *job->outcome);
  ended.clear();
  lock.lock();
}

/// In a queue that is longer than the deadline, each call would otherwise start just too late, and none succeed.
Scheduler::Jobs Scheduler::shed() {
  const Clock::time_point now = Clock::now();
  Jobs ended;
  while (queue_.size() > 1) {
    const std::shared_ptr<Job> job = queue_.front();
    if (job->deadline - now >= std::min(calls_to_spare * last_call_, (job->deadline - job->arrival) / 2)) break;
    queue_.pop_front();
    end(job, job->lateness("was about to pass in the queue"), ended);
  }
  return ended;
}

Scheduler::Jobs Scheduler::take_batch() {
  // Workers that are free get their share.
  const size_t free = std::ranges::count_if(workers_, &Jobs::empty, &Worker::batch);
  const size_t share = (queue_.size() + free - 1) / free;
  Jobs batch;
  batch.splice(batch.end(), queue_, queue_.begin());
  const Job& first = *batch.front();
  int64_t room = first.samples == 0 ? 0 : options_.most_batched - first.samples;
  const double seconds = std::min(most_joined_seconds, seconds_of(first.deadline - Clock::now()) / 2);
  double elements = first.elements;
  for (auto next = queue_.begin(); next != queue_.end() && room > 0;) {
    if (batch.size() >= share && elements >= least_shared_seconds * elements_a_second_) break;
    const auto place = next++;
    const Job& job = **place;
    if (job.version != first.version || job.samples == 0 || job.samples > room) continue;
    if (elements + job.elements > seconds * elements_a_second_ || !can_join(*first.version, first.call, job.call))
      continue;
    room -= job.samples;
    elements += job.elements;
    batch.splice(batch.end(), queue_, place);
  }
  return batch;
}

void Scheduler::work(size_t worker, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (;;) {
    has_jobs_.wait(lock, [&] { return !queue_.empty() || stop.stop_requested(); });
    if (queue_.empty()) return;
    if (Jobs late = shed(); !late.empty()) {
      deliver(lock, std::move(late));
      continue;
    }
    Jobs& batch = workers_[worker].batch;
    batch = take_batch();
    if (!queue_.empty()) has_jobs_.notify_one();
    publish();
    const Clock::time_point now = Clock::now();
    for (const auto& job : batch) metrics_.queue_seconds.Observe(seconds_of(now - job->arrival));
    run(worker, lock, batch);
    if (Model* const model = std::exchange(workers_[worker].cancelled, nullptr)) model->set_cancelled(false);
    batch.clear();
    has_rested_.notify_all();
  }
}

/// If a batch fails, its halves are tried, until the requests that are at fault have failed alone.
void Scheduler::run(size_t worker, std::unique_lock<std::mutex>& lock, Jobs jobs) {
  jobs.remove_if(std::mem_fn(&Job::has_ended));
  if (jobs.empty()) return;
  const Version& version = *jobs.front()->version;
  lock.unlock();
  std::optional<Refusal> failure;
  double elements = 0;
  const Clock::time_point start = Clock::now();
  try {
    std::vector<Call*> calls;
    for (const auto& job : jobs) {
      calls.push_back(&job->call);
      elements += job->elements;
    }
    run_joined(version, worker, calls);
  } catch (const std::exception&) {
    failure = current_refusal();
  }
  const Clock::duration spent = Clock::now() - start;
  metrics_.call_seconds.Observe(seconds_of(spent));
  metrics_.batch_requests.Observe(static_cast<double>(jobs.size()));
  lock.lock();
  if (!failure) {
    last_call_ = spent;
    elements_a_second_ = elements / seconds_of(spent);
  } else if (jobs.size() > 1) {
    const auto middle = std::next(jobs.begin(), std::ssize(jobs) / 2);
    run(worker, lock, {jobs.begin(), middle});
    return run(worker, lock, {middle, jobs.end()});
  }
  Jobs ended;
  for (const auto& job : jobs)
    end(job, failure ? Outcome(*failure) : version.outputs_for(job->request, job->call), ended);
  deliver(lock, std::move(ended));
}

void Scheduler::keep_time(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (Clock::now() < alarm_) {
      has_earlier_deadline_.wait_until(lock, Clock::time_point(alarm_));
    } else {
      deliver(lock, expire());
    }
  }
}

/// Ends what is late, and sets the alarm for the next deadline.
Scheduler::Jobs Scheduler::expire() {
  const Clock::time_point now = Clock::now();
  alarm_ = now + sweep_period;
  const auto is_late = [&](const std::shared_ptr<Job>& job) {
    if (job->deadline > now) alarm_ = std::min(alarm_, job->deadline);
    return job->deadline <= now;
  };
  Jobs ended;
  // These go first, since the end of a sequence's job moves the next one to the queue.
  for (auto& [id, sequence] : sequences_) {
    waiting_count_ -= sequence.waiting.remove_if([&](const std::shared_ptr<Job>& job) {
      if (!is_late(job)) return false;
      ended.emplace_back(job)->outcome = job->lateness("passed behind the sequence's earlier requests");
      return true;
    });
  }
  queue_.remove_if([&](const std::shared_ptr<Job>& job) {
    if (is_late(job)) end(job, job->lateness("passed in the queue"), ended);
    return job->has_ended();
  });
  for (size_t worker = 0; worker < workers_.size(); ++worker) {
    const Jobs& batch = workers_[worker].batch;
    for (const auto& job : batch) {
      if (is_late(job)) end(job, job->lateness("passed while the model ran"), ended);
    }
    if (batch.empty() || !std::ranges::all_of(batch, &Job::has_ended)) continue;
    workers_[worker].cancelled = &batch.front()->version->instance(worker);
    workers_[worker].cancelled->set_cancelled(true);
  }
  std::erase_if(sequences_, [&](const auto& entry) { return !entry.second.is_busy && entry.second.expiry <= now; });
  return ended;
}

}  // namespace sylvite::serve
