// sylvite-kernels: the only program that loads Halide. It reads jobs from standard input, four lines each (instruction
// set, symbol, output path, kernel), and prints a line as each is done.
//
// Each job runs in a fork of this process. Halide draws names from global counters and orders code by them, so only
// a fresh copy makes a kernel's bytes independent of what was compiled before it.
#include <Halide.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "halide_gen/compile.h"

namespace {

using namespace sylvite;

struct Job {
  std::string isa, symbol, path, kernel;
};

int run(const Job& job) {
  try {
    const auto* const isa = std::ranges::find(halide_gen::isa_table, job.isa, &halide_gen::Isa::name);
    halide_gen::compile_kernel(deserialize_kernel(job.kernel),
                               halide_gen::isa_table.at(isa - halide_gen::isa_table.begin()), job.symbol, job.path);
    std::cout << job.symbol << '\n' << std::flush;
    return 0;
  } catch (const Halide::Error& error) {
    std::cerr << error.what() << "in the kernel " << job.kernel << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << " in the kernel " << job.kernel << '\n';
  }
  return 1;
}

bool wait_for_one() {
  int status = 0;
  return wait(&status) > 0 && status == 0;
}

}  // namespace

int main() {
  std::vector<Job> jobs;
  for (Job job; std::getline(std::cin, job.isa) && std::getline(std::cin, job.symbol) &&
                std::getline(std::cin, job.path) && std::getline(std::cin, job.kernel);) {
    jobs.push_back(job);
  }
  const unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
  unsigned running = 0;
  bool is_well = true;
  for (const Job& job : jobs) {
    if (running == cores) {
      is_well = wait_for_one();
      --running;
    }
    const pid_t child = is_well ? fork() : -1;
    if (child == 0) _exit(run(job));
    is_well = child > 0;
    if (!is_well) break;
    ++running;
  }
  for (; running > 0; --running) is_well &= wait_for_one();
  return is_well ? 0 : 1;
}
