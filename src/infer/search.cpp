#include "infer/search.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <numeric>
#include <utility>

#include "infer/branch_fit.h"
#include "linalg/interrupt.h"

namespace evocurve {
namespace {

// Differences of log-likelihood: the least for which a move is made, and the
// loss beyond which a line of moves is given up.
constexpr double kGain = 1e-3;
constexpr double kHopeless = 12;
// For one pruned subtree, the most branches that are tried and optimised.
constexpr std::size_t kTried = 120;
constexpr std::size_t kOptimised = 4;

struct Regraft {
  int target;
  Site site;
};

// An interchange on trial. Unlike a regraft, it fits both ends of its branch.
class Interchange {
 public:
  Interchange(CachedTree& cache, int node)
      : cache_(cache),
        node_(node),
        parent_(cache.tree().parent(node)),
        uncle_(cache.tree().sibling(parent_)),
        lower_(cache.tree().joint(node)),
        upper_(cache.tree().joint(parent_)) {
    interchange(cache, node);
  }

  // The further the log-likelihood is below `rival`, the rougher the fit.
  double optimise(const TimeScale& scale, double rival) {
    double loglik = relax(uncle_, scale);
    if (loglik > rival - kHopeless) loglik = relax(parent_, scale);
    if (loglik > rival - 3) loglik = relax(uncle_, scale);
    return loglik;
  }

  void undo() {
    cache_.exchange(node_, uncle_);
    cache_.set_joint(node_, lower_);
    cache_.set_joint(parent_, upper_);
  }

 private:
  double relax(int node, const TimeScale& scale) {
    const Site site = Star::at_parent(cache_, node, scale)
                          .optimise(cache_.tree().joint(node));
    cache_.set_joint(node, site.joint);
    return site.loglik;
  }

  CachedTree& cache_;
  int node_;
  int parent_;
  int uncle_;
  Joint lower_;
  Joint upper_;
};

class Climber {
 public:
  Climber(CachedTree& cache, const TimeScale& scale, const Uniform& uniform)
      : cache_(cache),
        tree_(cache.tree()),
        scale_(scale),
        uniform_(uniform),
        order_(tree_.size()),
        untied_(tree_.size(), false) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  double climb();
  void kick();

 private:
  int random_below(int count) const {
    return std::min(static_cast<int>(uniform_() * count), count - 1);
  }
  void shuffle();
  std::vector<Regraft> survey(int node, int home, const Joint& former);
  bool try_regraft(int node);
  bool try_interchange(int node);

  CachedTree& cache_;
  const BinaryTree& tree_;
  TimeScale scale_;
  const Uniform& uniform_;
  std::vector<int> order_;
  std::vector<bool> untied_;
  double loglik_ = 0;
};

// A subtree that holds the root cannot be pruned, so the root moves too where
// it means nothing.
void Climber::shuffle() {
  for (int last = tree_.size() - 1; last > 0; --last) {
    std::swap(order_[last], order_[random_below(last + 1)]);
  }
  cache_.reroot(order_[0]);
}

// Scores branches outwards from `home`, nearest first.
std::vector<Regraft> Climber::survey(int node, int home, const Joint& former) {
  struct Visit {
    int branch;
    int through;  // the end by which it was reached
    int distance;
  };
  std::vector<Visit> queue{{home, kNone, 0}};
  std::vector<Regraft> found;
  for (std::size_t i = 0; i < queue.size() && found.size() < kTried; ++i) {
    const Visit visit = queue[i];
    const Star star = Star::on_branch(cache_, node, visit.branch, scale_);
    if (!star.feasible()) continue;
    const Site site = star.guess(former);
    if (i > 0) found.push_back({visit.branch, site});
    if (visit.distance > 1 && site.loglik < loglik_ - kHopeless) continue;
    for (const int end : {visit.branch, tree_.parent(visit.branch)}) {
      if (end == visit.through || end == kNone || tree_.is_tip(end)) continue;
      const auto [left, right] = tree_.children(end);
      for (const int next : {left, right, end}) {
        if (next == visit.branch) continue;
        queue.push_back({next, end, visit.distance + 1});
      }
    }
  }
  return found;
}

bool Climber::try_regraft(int node) {
  const int home = tree_.sibling(node);
  Regraft best{home, {tree_.joint(node), loglik_ + kGain}};
  cache_.detach(node);
  std::vector<Regraft> found = survey(node, home, best.site.joint);
  const auto last = found.begin() + static_cast<std::ptrdiff_t>(
                                        std::min(kOptimised, found.size()));
  std::partial_sort(found.begin(), last, found.end(),
                    [](const Regraft& a, const Regraft& b) {
                      return a.site.loglik > b.site.loglik;
                    });
  for (auto trial = found.begin(); trial != last; ++trial) {
    const Site site = Star::on_branch(cache_, node, trial->target, scale_)
                          .optimise(trial->site.joint);
    if (site.loglik > best.site.loglik) best = {trial->target, site};
  }
  cache_.attach(node, best.target, best.site.joint);
  if (best.target != home) loglik_ = best.site.loglik;
  return best.target != home;
}

bool Climber::try_interchange(int node) {
  Interchange move(cache_, node);
  const double loglik = move.optimise(scale_, loglik_);
  if (loglik > loglik_ + kGain) {
    loglik_ = loglik;
    return true;
  }
  move.undo();
  return false;
}

// Interchanges get their turn once regrafts have nothing left to gain.
double Climber::climb() {
  loglik_ = fit_branches(cache_, scale_, 30 * kGain, untied_);
  for (int idle = 0; idle < 2;) {
    const double before = loglik_;
    shuffle();
    bool moved = false;
    for (const int node : order_) {
      count_work(1e6);
      if (idle == 0 && node != tree_.root()) moved |= try_regraft(node);
      if (idle == 1 && tree_.has_uncle(node)) moved |= try_interchange(node);
    }
    loglik_ = fit_branches(cache_, scale_, (moved ? 3 : 0.03) * kGain, untied_);
    idle = moved && loglik_ > before + 2 * kGain ? 0 : idle + 1;
  }
  return loglik_;
}

void Climber::kick() {
  const int count = 2 + random_below(tree_.tips());
  for (int i = 0; i < count; ++i) {
    const int node = random_below(tree_.size());
    if (tree_.has_uncle(node)) interchange(cache_, node);
  }
}

}  // namespace

void interchange(CachedTree& cache, int node) {
  const BinaryTree& tree = cache.tree();
  const int parent = tree.parent(node);
  const int uncle = tree.sibling(parent);
  cache.exchange(node, uncle);
  if (tree.dated() && tree.age(parent) <= tree.age(uncle)) {
    cache.set_age(parent,
                  (tree.age(uncle) + tree.age(tree.parent(parent))) / 2);
  }
}

double search_trees(CachedTree& cache, const TimeScale& scale, int kicks,
                    const Uniform& uniform) {
  Climber climber(cache, scale, uniform);
  double best_loglik = climber.climb();
  BinaryTree best = cache.tree();
  for (int kick = 0; kick < kicks; ++kick) {
    climber.kick();
    const double loglik = climber.climb();
    if (loglik > best_loglik + kGain) {
      best_loglik = loglik;
      best = cache.tree();
    } else {
      cache.assign(best);
    }
  }
  return best_loglik;
}

std::vector<int> interchanges(CachedTree& cache) {
  const BinaryTree& tree = cache.tree();
  // With the root on a tip's branch, the inner nodes further down are the
  // splits.
  const bool unrooted = cache.reroot(0);
  std::vector<int> nodes;
  for (int node = 0; node < tree.size(); ++node) {
    if (!tree.has_uncle(node)) continue;
    if (!unrooted || tree.has_uncle(tree.parent(node))) nodes.push_back(node);
  }
  return nodes;
}

std::vector<double> clade_margins(CachedTree& cache, const TimeScale& scale) {
  std::vector<double> margins(cache.tree().size(),
                              std::numeric_limits<double>::infinity());
  const double loglik = cache.loglik();
  for (const int node : interchanges(cache)) {
    double& margin = margins[cache.tree().parent(node)];
    Interchange move(cache, node);
    margin = std::min(margin, loglik - move.optimise(scale, loglik));
    move.undo();
  }
  return margins;
}

std::vector<Site> place_tip(CachedTree& cache, int tip,
                            const TimeScale& scale) {
  const BinaryTree& tree = cache.tree();
  const Joint former{0.1 * scale.height, 0, 0, tree.age(tip)};
  std::vector<Site> sites(tree.size(),
                          {former, -std::numeric_limits<double>::infinity()});
  cache.detach(tip);
  for (int node = 0; node < tree.size(); ++node) {
    if (node == tip || tree.parent(node) == kNone) continue;
    const Star star = Star::on_branch(cache, tip, node, scale);
    if (star.feasible()) sites[node] = star.slide(star.guess(former).joint);
  }
  return sites;
}

}  // namespace evocurve
