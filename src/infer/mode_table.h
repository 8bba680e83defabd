// The modes of infer/modes.h as plain matrices, and what is read from them
// without a tree.
#ifndef EVOCURVE_INFER_MODE_TABLE_H
#define EVOCURVE_INFER_MODE_TABLE_H

#include <functional>

#include "linalg/dense.h"
#include "solver/route.h"

namespace evocurve {

struct ModeTable {
  // A row for each taxon, which is NaN if it has no data.
  Matrix mean;
  Matrix variance;
  Vector signal;
  // Only the columns of the default model's table (learn/table.h) have these.
  Vector weight = Vector();
  double total = 0;  // the variance of a column among the taxa

  Index taxa() const { return mean.rows(); }
  Index size() const { return mean.cols(); }
  Vector weights() const {
    return weight.size() > 0 ? weight : Vector::Ones(size());
  }
};

// Below, `accrued` is the variance that a mode of unit signal builds up from
// the root to the tips.

// How many independent characters without error would say as much about a split
// halfway to the root.
double effective_characters(const ModeTable& table, double accrued);

// For each pair of taxa, an unbiased estimate of the share of `accrued` since
// they split. Each mode counts by what it tells about a split a third of the
// way to the root: whitened modes would be mostly noise. `result` takes the
// lower triangle, by columns and without the diagonal.
void split_shares(const ModeTable& table, double accrued,
                  Eigen::Ref<Vector> result);

// As many modes, drawn with replacement. `index` draws from 0 to its argument
// less one.
ModeTable resample_modes(const ModeTable& table,
                         const std::function<Index(Index)>& index);

// Columns are correlated, so they cannot be resampled. The curves are worth as
// many independent traits as the weights add up to, and a replicate has one
// fewer random sums of the columns: so few traits vary less about their own
// mean than about the truth, and one alone would support whatever it showed.
// `uniform`, from (0, 1), rounds their number. What a taxon lacks of a sum is
// drawn as its error. With no sum, it lacks everything.
ModeTable mix_columns(const ModeTable& table, double uniform,
                      const NormalSource& normals);

}  // namespace evocurve

#endif  // EVOCURVE_INFER_MODE_TABLE_H
