#include "solver/blocks/walk.h"

#include <algorithm>
#include <atomic>
#include <numeric>

namespace evocurve {

namespace {

// More runs would share the work better, but each cut puts its ancestors in the
// last part, which one thread does alone.
constexpr int kMostRuns = 8;
constexpr int kShortestRun = 8;
// What a step costs beside its products, which count for themselves.
constexpr double kStepWork = 2e4;

}  // namespace

Walk::Walk(const TreePlan& plan, int threads)
    : last_(plan.size()),
      children_(plan.size()),
      length_(std::max(runs_of(kMostRuns, plan.size()), kShortestRun)),
      runs_(runs_of(length_, plan.size())),
      threads_(threads) {
  std::iota(last_.begin(), last_.end(), 0);
  for (int step = size() - 1; step > 0; --step) {
    int& last = last_[plan.parent_of(step)];
    last = std::max(last, last_[step]);
  }
  for (int step = 1; step < size(); ++step) {
    if (plan.steps()[step].informs)
      children_[plan.parent_of(step)].push_back(step);
  }
}

// A run is long, so when one is interrupted the others stop at their next step.
void Walk::each_run(bool upward, const Visitor& visit) const {
  std::atomic<bool> stopped = false;
  parallel_runs(size(), length_, threads_, [&](int begin, int end) {
    try {
      for (int k = 0; k < end - begin && !stopped; ++k) {
        const int step = upward ? end - 1 - k : begin + k;
        count_work(kStepWork);
        if (!spans(step)) visit(step, begin / length_);
      }
    } catch (...) {
      stopped = true;
      throw;
    }
  });
}

void Walk::up(const Visitor& visit) const {
  each_run(true, visit);
  for (int step = size() - 1; step >= 0; --step) {
    count_work(kStepWork);
    if (spans(step)) visit(step, runs_);
  }
}

void Walk::down(const Visitor& visit) const {
  for (int step = 0; step < size(); ++step) {
    count_work(kStepWork);
    if (spans(step)) visit(step, runs_);
  }
  each_run(false, visit);
}

}  // namespace evocurve
