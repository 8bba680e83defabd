#include "solver/tree_forms.h"

#include <algorithm>

#include "linalg/interrupt.h"
#include "solver/tree_pass.h"

namespace evocurve {

// Each lane holds one V, so a series is copied into all eight.
TreeForms tree_forms(const TreePlan& plan, const Matrix& design,
                     const Matrix& series, const Vector& signal,
                     const Vector& nugget) {
  const int count = static_cast<int>(series.cols());
  const int rows = plan.rows();
  Series<TreePass> solver(TreePass(plan), design);
  Buffer spread(rows);
  Panels whitened(rows, kLanes * count);
  Panels log_det(1, static_cast<int>(signal.size()));
  Panels forms(count * count, log_det.columns());
  const auto add_series = [&](int panel, int a) {
    count_work(100.0 * rows);
    for (int i = 0; i < rows; ++i) spread[i] = Lanes::all(series(i, a));
    const SeriesScore score = solver.regress(
        lanes_of(signal, panel), lanes_of(nugget, panel, 1), spread.data());
    *log_det.panel(panel) = score.log_det + score.design_log_det;
    const Lanes* precision = solver.pass.precision();
    const Lanes* own = solver.residual();
    std::copy_n(own, rows, whitened.panel(a));
    for (int b = 0; b <= a; ++b) {
      const Lanes* other = whitened.panel(b);
      Lanes total{};
      for (int i = 0; i < rows; ++i) total += own[i] * precision[i] * other[i];
      forms.panel(panel)[a * count + b] = total;
      forms.panel(panel)[b * count + a] = total;
    }
  };
  vectorised([&] {
    for (int panel = 0; panel < forms.count(); ++panel) {
      for (int a = 0; a < count; ++a) add_series(panel, a);
    }
  });
  return {log_det.matrix().transpose(), forms.matrix()};
}

Matrix tree_contrasts(const TreePlan& plan, const Matrix& design,
                      const Matrix& series, double signal,
                      const Vector& nuggets) {
  const int rows = plan.rows();
  Series<TreePass> solver(TreePass(plan), design);
  Buffer spread(rows);
  for (int i = 0; i < rows; ++i) spread[i] = Lanes::all(nuggets[i]);
  solver.pass.row_nuggets = spread.data();
  Panels panels(series);
  vectorised([&] {
    for (int panel = 0; panel < panels.count(); ++panel) {
      count_work(100.0 * rows);
      Lanes* values = panels.panel(panel);
      solver.regress(Lanes::all(signal), Lanes{}, values);
      for (int i = 0; i < rows; ++i) {
        values[i] =
            solver.residual()[i] * square_root(solver.pass.precision()[i]);
      }
    }
  });
  return panels.matrix();
}

}  // namespace evocurve
