#include "engine/walk.h"

#include <algorithm>
#include <numeric>

namespace evocurve {

namespace {

// More runs would share the work better, but each cut puts its ancestors in the
// last part, which one thread does alone.
constexpr int kMostRuns = 8;
constexpr int kShortestRun = 8;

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

void Walk::up(const Visitor& visit) const {
  parallel_runs(size(), length_, threads_, [&](int begin, int end) {
    for (int step = end - 1; step >= begin; --step) {
      if (!spans(step)) visit(step, begin / length_);
    }
  });
  for (int step = size() - 1; step >= 0; --step) {
    if (spans(step)) visit(step, runs_);
  }
}

void Walk::down(const Visitor& visit) const {
  for (int step = 0; step < size(); ++step) {
    if (spans(step)) visit(step, runs_);
  }
  parallel_runs(size(), length_, threads_, [&](int begin, int end) {
    for (int step = begin; step < end; ++step) {
      if (!spans(step)) visit(step, begin / length_);
    }
  });
}

}  // namespace evocurve
