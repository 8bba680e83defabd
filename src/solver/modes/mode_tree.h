// Pruning for any design, under either model. Curves are written in modes,
// where their covariance along x is a diagonal Lambda, and along a branch
//
//   u = decay * u(parent) + N(0, v Lambda).
//
// A taxon's specific part lengthens the branch of its data. The mean is either
// sum_j x_j beta_j in the same modes, for the taxon's row x of a design, or is
// known only to the leaves. Messages are those of mode_message.h.
//
// Readings may also have terms of their own: see TaxonEvidence. Then u ends
// with any slopes, and beta with any coefficients that taxa share across the
// tree. A link holds only those that are used below it, so its cost does not
// depend on the others.
#ifndef EVOCURVE_SOLVER_MODES_MODE_TREE_H
#define EVOCURVE_SOLVER_MODES_MODE_TREE_H

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "solver/modes/mode_message.h"
#include "solver/tree_plan.h"

namespace evocurve {

// Column j of beta is `basis` times independent normal coefficients about zero.
struct MeanPrior {
  // Of each coefficient, with a column for each term. Empty if it is flat.
  Matrix precision = Matrix();
  Matrix basis = Matrix();  // empty for the identity
  // If there are any, they stand for `precision`: the whole precision matrix of
  // the first term, and that of each later one.
  std::vector<Matrix> blocks = {};
  // The precision of the shared coefficients, in blocks down its diagonal.
  std::vector<Matrix> shared = {};
};

// The part of a message's B that concerns the shared coefficients.
struct SharedCross {
  std::vector<int> columns;  // which those are, increasing
  Matrix cross;

  // moments -= cross' * values, over all the shared coefficients.
  void take(const ConstBlock& values, Block moments) const;
};

// What the readings say where a taxon's do not all have one row of the design.
struct TaxonEvidence {
  // Of each taxon, from below its branch and with the mean attached.
  std::vector<ModeMessage> messages;
  std::vector<SharedCross> shared;
  MeanEvidence mean;
  // A column for each shared coefficient: its precision with the mean's, and
  // then with the shared ones.
  Matrix shared_gram;
};

// The variances of the last modes, which follow Brownian motion from zero at
// the root, whatever the process of the others is.
struct SlopeVariances {
  Vector heritable;  // over a unit of length
  Vector specific;
};

// The posterior of a step's u. Its `covariance` is that with u, and then with
// beta. If the modes are independent, each block of it is one column.
struct ModeBelief {
  Vector mean;
  Matrix covariance;
};

// A step's share r = h - J u - B beta, with u from above its branch. The step's
// own change has the mean v Lambda r.
struct Share {
  Vector mean;
  // Minus the posterior covariance of r with u and beta, and its transpose.
  Matrix pulled;
  Matrix flipped;
  Matrix variance;  // of r under the posterior
  Matrix seen;      // as ModeMessage::pull() leaves it for `pulled`
};

// The place of each of `some` among `all`. Both are increasing.
std::vector<int> places_among(const std::vector<int>& some,
                              const std::vector<int>& all);

// A taxon's curve, given the other taxa. Its covariance is `variances` on the
// diagonal plus root root', which may be vast in a few directions.
struct LeftOut {
  Vector mean;
  Vector variances;
  Matrix root;
};

// A leaf of the tree: all of a taxon's data, or one of its curves.
struct LeafPlace {
  int row;
  bool is_curve;  // if so, its branch has an individual's variance
};

class ModeTree {
 public:
  // A step of the plan, or a curve that hangs from one beside other curves.
  struct Link {
    int parent;
    int step;  // kNone for such a curve
    int row;   // of a taxon that ends here, or kNone
    int leaf;  // or kNone
    double decay = 1;
    double heritable = 0;  // the part of v
    double gained = 0;     // v
    double length = 0;
  };

  // The plan must outlive it. Without `leaves`, each taxon is one. `size` is
  // that of beta, where the design has no columns.
  ModeTree(const TreePlan& plan, Matrix design,
           std::vector<LeafPlace> leaves = {}, Index size = 0);

  // Fills in a leaf's message from above a branch of these variances.
  using Source = std::function<bool(int, const Vector&, ModeMessage&)>;
  // Fills in its h likewise, and adds to the moments of beta if the mean is
  // known only to the leaves.
  using Shifts = std::function<void(int, const Vector&, const ModeMessage&,
                                    Eigen::Ref<Vector>, Vector&)>;

  // prune() comes first, and then the other two in either order. The first two
  // are false if the covariance is singular. `variances` is Lambda.
  bool prune(const Vector& variances, const Parameters& parameters,
             const Source& source);
  bool set_prior(const MeanPrior& prior);
  void solve(const Shifts& shifts);

  // For readings with terms of their own, these stand for prune() and solve().
  // load() comes first, and its evidence must outlive the tree. The belief at
  // each of the `wanted` nodes will also span that shared coefficient.
  void load(const TaxonEvidence& evidence,
            const std::vector<std::pair<int, int>>& wanted = {});
  bool prune(const Vector& variances, const SlopeVariances& slopes,
             const Parameters& parameters);
  // `shifts` has the h of each taxon in turn, and then that of beta.
  void solve(const Vector& shifts);
  // The posterior mean of all those, and its product with `shifts`.
  Vector means() const;
  double explained() const { return explained_ + moments_.dot(beta_); }
  // That product for each pair of columns, which are other shifts.
  Matrix explained(const Matrix& shifts) const;
  // The shared coefficients that the belief at a node spans, after the mean's.
  const std::vector<int>& shared_at(int node) const {
    return shared_[link_at(node)].columns;
  }
  // The rows of the mean's coefficients, and of those shared `columns`.
  Matrix local(const std::vector<int>& columns, const ConstBlock& all) const;
  // Those rows of beta's covariance, in `count` of its shared columns.
  Matrix local_covariance(const std::vector<int>& columns, Index first,
                          Index count) const;
  // Multiplies the rows of a parent's u by a link's decay.
  void decay(int index, Block rows) const {
    rows.topRows(modes() - slopes_.specific.size()) *= links_[index].decay;
  }

  const std::vector<Link>& links() const { return links_; }
  const LeafPlace& leaf(int index) const { return leaves_[index]; }
  const ModeMessage& message(int index) const { return messages_[index]; }
  // Whether the modes are independent.
  bool is_diagonal() const { return diagonal_; }
  Index modes() const { return variances_.size(); }
  // The columns of one block of a covariance.
  Index width() const { return diagonal_ ? 1 : modes(); }
  // The sum of log |I + v Lambda J|, and log |X' V^-1 X| under a flat prior.
  double log_det(Criterion criterion) const;

  // The posterior of beta, whose terms stand one under another. If the modes
  // are independent, each block of its covariance is one column.
  const Vector& beta() const { return beta_; }
  const Matrix& beta_covariance() const { return beta_covariance_; }
  Eigen::Map<const Matrix> beta_terms() const {
    return {beta_.data(), modes(), terms()};
  }
  Matrix term_covariance(Index term) const {
    return beta_covariance_.block(term * modes(), term * width(), modes(),
                                  width());
  }

  // Called at a link with the belief in decay * u(parent), and its share.
  using Arrival = std::function<void(int, const ModeBelief&, const Share&)>;
  // Visits all the links that have data at or below them.
  void descend(bool covariances, const Arrival& arrive) const;
  // The same, with the covariance of each share under the model. Returns twice
  // the derivative of the log-likelihood in the covariance that Lambda
  // diagonalises.
  Matrix gradient(Criterion criterion,
                  const std::function<void(int, const ModeBelief&, const Share&,
                                           const Matrix&)>& visit) const;

  // Visits each of the query's nodes, by its place there. The belief is that in
  // the layer, without the mean.
  void smooth(const Query& query, bool covariances,
              const std::function<void(int, const ModeBelief&)>& visit) const;
  // The mean and the covariance of a curve, which is one column if the modes
  // are independent, and empty if it is not wanted.
  using Visitor = std::function<void(int, const Vector&, const Matrix&)>;
  // The same with the mean, where `design` has the query's rows.
  void curves(const Query& query, const Matrix& design, bool covariances,
              const Visitor& visit) const;
  // Visits each taxon, given the other taxa. False if one has no such curve.
  bool leave_one_out(
      const std::function<void(int, const LeftOut&)>& visit) const;

  // Joint draws of errors, a column for each: beta's, and then given those the
  // queried curves' without the mean.
  Matrix beta_draws(int count, const NormalSource& normals) const;
  void draw(const Query& query, const Matrix& beta, const NormalSource& normals,
            const std::function<void(int, Matrix&)>& visit) const;

 private:
  Index terms() const { return design_.cols(); }
  int size() const { return static_cast<int>(links_.size()); }
  bool informs(int index) const {
    return links_[index].step == kNone ||
           plan_.steps()[links_[index].step].informs;
  }
  bool set_diagonal_prior(const MeanPrior& prior);
  void estimate_beta();
  Matrix beta_given(const ConstBlock& moments) const;
  // Takes some h across a link's branch, and their part out of the moments.
  // `moved` is h times the variances that are `gained`.
  void pass(int index, const Vector& gained, const ConstBlock& moved,
            const Block& shifts, Block moments) const;
  void reset(const Vector& variances, const Parameters& parameters);
  bool prune_links(const Parameters& parameters, const Source& source);
  void hand_up(int index);  // a link's message, to its parent
  void solve_links(const Shifts& shifts);
  // The variances that a link's modes gain, or those of them in a layer. No
  // layer has an individual's own.
  void gains(int index, Vector& result,
             std::optional<Layer> layer = std::nullopt) const;
  Vector specific_variances() const;
  int link_at(int node) const;

  // Shared coefficients are taken so many at a time, which fit the cache.
  static constexpr Index kSharedPanel = 48;
  // Takes a link's shared part across its branch, and adds it to its parent's.
  void cross_shared(int index, const Vector& gained);
  // Extends the mean's precision and any basis by the shared coefficients.
  void add_shared(const std::vector<Matrix>& blocks, Matrix& gram,
                  Matrix& basis) const;
  // The belief from above a link's branch, given its parent's.
  void inherit(int index, const ModeBelief& above, ModeBelief& belief) const;
  // ModeMessage::pull(), where `beta` has the link's own shared rows last.
  void pull(int index, const ConstBlock& state, const ConstBlock& beta,
            Matrix& result, Matrix& seen, Fill fill = Fill::kAll) const;
  void spread_share(int index, const ModeBelief& belief, Matrix& rows,
                    Share& share) const;

  // Where the curves of a query are read.
  struct Reads {
    std::vector<int> target;  // of each link, or kNone
    std::vector<bool> wanted;
  };
  Reads reads_of(const Query& query) const;
  // How much of a link's own change belongs to the layer, in each mode.
  Vector part_in(int index, Layer layer) const;
  // Called at a link with its share, and whether any link below it is wanted.
  // If so, it must advance the belief from above.
  using Move = std::function<void(int, const Share&, bool, ModeBelief&)>;
  // `of_beta` is beta's covariance, or null if no covariance is wanted.
  void descend(const std::vector<bool>& wanted, const Matrix* of_beta,
               const Move& move) const;
  void descend(const Matrix* of_beta, const Arrival& arrive) const;
  void flip(const ConstBlock& blocks, Block result) const;
  // Adds the layer's part of a link's own change to the belief from above it.
  void advance(int index, const Share& share, Layer layer,
               ModeBelief& belief) const;
  void with_mean(const ModeBelief& belief, const Vector& x, Vector& mean,
                 Matrix& covariance) const;
  bool remove_own(int index, const Share& share, const Matrix& covariance,
                  LeftOut& curve) const;

  const TreePlan& plan_;
  Matrix design_;
  std::vector<LeafPlace> leaves_;
  std::vector<Link> links_;   // in preorder
  std::vector<int> link_of_;  // each step

  Vector variances_;
  double specific2_ = 0;
  std::vector<ModeMessage> messages_;  // from above each link's branch
  Matrix shifts_;                      // and h
  MeanEvidence evidence_;
  Vector moments_;

  const TaxonEvidence* loaded_ = nullptr;
  SlopeVariances slopes_;
  std::vector<SharedCross> shared_;  // from above each link's branch
  Matrix shared_gram_;
  double explained_ = 0;  // by the branches

  bool diagonal_ = true;
  Vector beta_;
  Matrix beta_root_;  // in blocks like those of its square
  Matrix beta_covariance_;
  double beta_log_det_ = 0;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_MODES_MODE_TREE_H
