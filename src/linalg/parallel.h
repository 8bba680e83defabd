// The one use of OpenMP. The order of a sum never depends on the number of
// threads, so neither do results.
#ifndef EVOCURVE_LINALG_PARALLEL_H
#define EVOCURVE_LINALG_PARALLEL_H

#include <algorithm>
#include <atomic>
#include <exception>

#include "linalg/interrupt.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace evocurve {

// Calls task(index, thread) for each index below `count`, with `thread` below
// `threads`. A task must not call R. Once one throws, or the user interrupts,
// no other is begun. With one thread OpenMP is not entered, which keeps a
// forked process safe.
template <class Task>
void parallel_for(int count, [[maybe_unused]] int threads, const Task& task) {
  const auto run = [&](int index, int thread) {
    count_work(2e6);
    task(index, thread);
  };
#ifdef _OPENMP
  if (threads > 1 && count > 1) {
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int index = 0; index < count; ++index) {
      if (failed) continue;
      try {
        run(index, omp_get_thread_num());
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  for (int index = 0; index < count; ++index) run(index, 0);
}

// The number of runs of at most `size` that cover `count` things.
constexpr int runs_of(int size, int count) { return (count + size - 1) / size; }

// Calls task(begin, end) for consecutive runs of at most `size` indices.
template <class Task>
void parallel_runs(int count, int size, int threads, const Task& task) {
  parallel_for(runs_of(size, count), threads, [&](int run, int /*thread*/) {
    task(run * size, std::min(count, (run + 1) * size));
  });
}

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_PARALLEL_H
