#include "learn/setting_tree.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "solver/point_route.h"

namespace evocurve {
namespace {

// The distinct nodes of a query, and its rows at each.
struct NodeRows {
  explicit NodeRows(const Query& query) {
    std::map<int, int> places;
    for (int row = 0; row < query.size(); ++row) {
      const auto [place, is_new] =
          places.emplace(query.nodes[row], nodes.size());
      if (is_new) {
        nodes.push_back(query.nodes[row]);
        rows.emplace_back();
      }
      rows[place->second].push_back(row);
    }
  }

  std::vector<int> nodes;
  std::vector<std::vector<int>> rows;
};

// If the modes are independent, each block of a covariance is one column.
void expand(const ConstBlock& blocks, Index modes, Block result) {
  if (blocks.cols() == result.cols()) {
    result = blocks;
    return;
  }
  result.setZero();
  for (Index k = 0; k < blocks.cols(); ++k) {
    for (Index j = 0; j < blocks.rows(); j += modes) {
      result.block(j, k * modes, modes, modes).diagonal() =
          blocks.col(k).segment(j, modes);
    }
  }
}

}  // namespace

SettingTree::SettingTree(const TreePlan& plan, const Measurements& measurements,
                         const Settings& settings, const Learned& learned,
                         const Terms& taxa, const std::optional<FlatMean>& flat)
    : plan_(plan),
      learned_(learned),
      taxa_(taxa),
      flat_(flat),
      terms_(settings, learned, taxa),
      readings_(readings_by_setting(learned.layout, measurements, settings)),
      evidence_(terms_, readings_, learned, taxa.design),
      tree_(plan, Matrix(0, terms_.terms())),
      least_(settings.least.cols()) {
  for (Index k = 0; k < least_.size(); ++k) {
    least_[k] = std::pow(learned.unit, 2) *
                shown_variance(learned.layout, settings, settings.least.col(k));
  }
  tree_.load(evidence_.of_taxa());
}

double SettingTree::height() const {
  std::vector<double> depths(plan_.size(), 0);
  for (int step = 1; step < plan_.size(); ++step)
    depths[step] = depths[plan_.parent_of(step)] + plan_.length(step);
  return *std::max_element(depths.begin(), depths.end());
}

SlopeVariances SettingTree::slope_variances(const Matrix& sizes) const {
  const Index count = terms_.modes() - terms_.curve_modes();
  SlopeVariances result{Vector(count), Vector(count)};
  const double depth = height();
  for (int s = 0; s < terms_.settings().slopes; ++s) {
    const Index first = terms_.first_mode(s) - terms_.curve_modes();
    const Vector all = terms_.slope_shapes(s).variances *
                       sizes.row(s).head(kKinds).transpose() /
                       std::pow(learned_.unit, 2);
    const double share = sizes(s, kKinds);
    result.heritable.segment(first, all.size()) =
        (depth > 0 ? share / depth : 0) * all;
    result.specific.segment(first, all.size()) = (1 - share) * all;
  }
  return result;
}

Vector SettingTree::shared_variances(const Matrix& sizes) const {
  const Settings& settings = terms_.settings();
  Vector result(0);
  for (int k = 0; k < settings.groupings(); ++k) {
    const Matrix& own = terms_.shapes(k).variances;
    result.conservativeResize(result.size() + own.rows());
    result.tail(own.rows()) =
        own * sizes.row(settings.slopes + k).head(kKinds).transpose() +
        least_[settings.slopes + k] * own.col(kTaxaKind);
  }
  return result / std::pow(learned_.unit, 2);
}

bool SettingTree::want(const Query& query) {
  if (!terms_.settings().holds(query.settings, 0))
    throw std::invalid_argument("The settings do not match the model's terms.");
  std::vector<std::pair<int, int>> lacking;
  std::vector<int> columns;
  for (int row = 0; row < query.size(); ++row) {
    columns.clear();
    terms_.add_columns(row_of(query, row), columns);
    const std::vector<int>& held = tree_.shared_at(query.nodes[row]);
    for (const int column : columns) {
      if (!std::binary_search(held.begin(), held.end(), column))
        lacking.emplace_back(query.nodes[row], column);
    }
  }
  if (lacking.empty()) return false;
  wanted_.insert(wanted_.end(), lacking.begin(), lacking.end());
  tree_.load(evidence_.of_taxa(), wanted_);
  return true;
}

// The mean has no part in the slopes' modes, so its prior there is exact.
MeanPrior SettingTree::padded(MeanPrior prior) const {
  constexpr double kExact = 1e30;
  const Index modes = terms_.modes();
  if (prior.basis.size() > 0) {
    prior.basis.conservativeResizeLike(Matrix::Zero(modes, prior.basis.cols()));
  } else {
    prior.precision.conservativeResizeLike(
        Matrix::Constant(modes, terms_.terms(), kExact));
  }
  for (Matrix& block : prior.blocks)
    block.conservativeResizeLike(kExact * Matrix::Identity(modes, modes));
  for (int k = 0; k < terms_.settings().groupings(); ++k) {
    prior.shared.insert(prior.shared.end(), terms_.settings().levels[k],
                        level_factors_[k].inverse());
  }
  return prior;
}

bool SettingTree::set_levels(const Vector& variances) {
  level_roots_.clear();
  level_factors_.clear();
  Index first = 0;
  for (int k = 0; k < terms_.settings().groupings(); ++k) {
    const Matrix& columns = terms_.shapes(k).columns;
    level_roots_.emplace_back(
        columns *
        variances.segment(first, columns.cols()).cwiseSqrt().asDiagonal());
    first += columns.cols();
    std::optional<Cholesky> factor =
        Cholesky::of(outer_square(level_roots_[k]), 0);
    if (!factor) return false;
    level_factors_.push_back(std::move(*factor));
  }
  return true;
}

bool SettingTree::solve(const Parameters& parameters,
                        const SettingSizes& sizes) {
  return tree_.prune(learned_.basis.variances, slope_variances(sizes.terms),
                     parameters) &&
         solve_shared(sizes);
}

bool SettingTree::solve_shared(const SettingSizes& sizes) {
  if (!set_levels(shared_variances(sizes.terms))) return false;
  if (!covariances_)
    covariances_.emplace(learned_.layout, learned_.basis, tree_.is_diagonal());
  prior_ = flat_ ? flat_prior(*flat_, learned_.layout, learned_.basis,
                              terms_.terms())
                 : covariances_->prior(sizes.mean, terms_.terms(), true);
  if (!tree_.set_prior(padded(prior_))) return false;
  restore();
  return true;
}

double SettingTree::loglik() const {
  double log_det = tree_.log_det(Criterion::kReml);
  for (int k = 0; k < terms_.settings().groupings(); ++k)
    log_det += terms_.settings().levels[k] * level_factors_[k].log_det();
  for (Index j = 0; j < terms_.terms() && !flat_; ++j) {
    log_det -=
        prior_.blocks.empty()
            ? prior_.precision.col(j).array().log().sum()
            : regular(Cholesky::of(prior_.blocks[j == 0 ? 0 : 1], 0)).log_det();
  }
  return (tree_.explained() - log_det) / 2;
}

double SettingTree::mean_square(int grouping) const {
  const Matrix shapes =
      times(learned_.basis.loadings, terms_.shapes(grouping).modes);
  const Index size = shapes.cols();
  const int levels = terms_.settings().levels[grouping];
  std::vector<Matrix> squares(levels, Matrix::Zero(size, size));
  std::vector<int> counts(levels, 0);
  for (int curve = 0; curve < readings_.curves(); ++curve) {
    const auto level =
        static_cast<int>(evidence_.setting(curve).levels[grouping]) - 1;
    const auto [begin, end] = readings_.points_of(curve);
    const Matrix read = Matrix::NullaryExpr(
        size, end - begin, [&, first = begin](Index k, Index point) {
          return readings_.stencil(first + static_cast<int>(point))
              .of(shapes.col(k).data());
        });
    accumulate(1, read, read.transpose(), squares[level]);
    counts[level] += end - begin;
  }
  double total = 0;
  double seen = 0;
  Index first = terms_.mean_size() + terms_.first_shared(grouping);
  for (int level = 0; level < levels; ++level, first += size) {
    if (counts[level] == 0) continue;
    const Matrix moment =
        outer_square(tree_.beta().segment(first, size)) +
        tree_.beta_covariance().block(first, first, size, size);
    total += inner(moment, squares[level]) / counts[level];
    ++seen;
  }
  return std::pow(learned_.unit, 2) * total / seen;
}

Vector SettingTree::posterior(const Vector& shift) {
  tree_.solve(shift);
  return tree_.means();
}

void SettingTree::smooth(
    const std::vector<int>& nodes, const std::vector<std::vector<int>>& columns,
    Layer layer, bool covariances,
    const std::function<void(int, const Local&)>& visit) const {
  const Index modes = terms_.modes();
  const Index mean = terms_.mean_size();
  const Index own = tree_.beta_covariance().cols() - terms_.shared_size();
  const auto read = [&](int place, const ModeBelief& belief) {
    const std::vector<int>& used = columns[place];
    const auto count = static_cast<Index>(used.size());
    Local local{used, Vector(modes + mean + count), Matrix()};
    local.mean << belief.mean, tree_.local(used, tree_.beta());
    if (!covariances) return visit(place, local);
    Matrix& all = local.covariance;
    all.resize(local.mean.size(), local.mean.size());
    const Index width = tree_.width() + own;
    expand(belief.covariance.leftCols(width), modes,
           all.topLeftCorner(modes, modes + mean));
    const std::vector<int> places =
        places_among(used, tree_.shared_at(nodes[place]));
    for (Index k = 0; k < count; ++k) {
      all.col(modes + mean + k).head(modes) =
          belief.covariance.col(width + places[k]);
    }
    expand(tree_.local(used, tree_.beta_covariance().leftCols(own)), modes,
           all.block(modes, modes, mean + count, mean));
    all.bottomRightCorner(mean + count, count) =
        tree_.local_covariance(used, 0, count);
    all.bottomLeftCorner(mean + count, modes) =
        all.topRightCorner(modes, mean + count).transpose();
    visit(place, local);
  };
  tree_.smooth({nodes, Matrix(), {}, layer}, covariances, read);
}

// A row without the constant is a change to a curve, and has no f.
Setting SettingTree::row_of(const Query& query, int row) const {
  Setting result =
      terms_.setting(taxa_.map.transpose() * query.design.row(row).transpose(),
                     query.settings.row(row));
  result.own = query.changes ? 0 : 1;
  return result;
}

Matrix SettingTree::unmeasured_root(const Setting& setting) const {
  Matrix result(terms_.curve_modes(), 0);
  for (int k = 0; k < terms_.settings().groupings(); ++k) {
    if (setting.levels[k] != 0 || setting.weights[k] == 0) continue;
    const Matrix& root = level_roots_[k];
    result.conservativeResize(Eigen::NoChange, result.cols() + root.cols());
    result.rightCols(root.cols()) =
        times(terms_.shapes(k).modes, root, setting.weights[k]);
  }
  return result;
}

void SettingTree::curves(const Query& query, bool covariances,
                         const Visitor& visit) const {
  const NodeRows at(query);
  const Index modes = terms_.curve_modes();
  std::vector<std::vector<int>> columns(at.nodes.size());
  for (std::size_t place = 0; place < columns.size(); ++place) {
    for (const int row : at.rows[place])
      terms_.add_columns(row_of(query, row), columns[place]);
  }
  smooth(at.nodes, columns, query.layer, covariances,
         [&](int place, const Local& local) {
           for (const int row : at.rows[place]) {
             const Setting setting = row_of(query, row);
             const Vector mean =
                 terms_.gather(setting, local.columns, local.mean);
             Matrix covariance;
             if (covariances) {
               covariance = terms_.gather(
                   setting, local.columns,
                   terms_.gather(setting, local.columns, local.covariance)
                       .transpose());
               covariance += outer_square(unmeasured_root(setting));
             }
             const Vector taxon = local.mean.head(modes) +
                                  local.mean.segment(terms_.modes(), modes) -
                                  learned_.average;
             visit(row, mean, mean - setting.own * taxon, covariance);
           }
         });
}

void SettingTree::draw(
    const Query& query, int count, const NormalSource& normals,
    const std::function<void(int, const Matrix&)>& visit) const {
  const NodeRows at(query);
  const Matrix beta = tree_.beta_draws(count, normals);
  tree_.draw({at.nodes, Matrix(), {}, query.layer}, beta, normals,
             [&](int place, const Matrix& modes) {
               const std::vector<int>& columns =
                   tree_.shared_at(at.nodes[place]);
               const Matrix own = tree_.local(columns, beta);
               Matrix xi(modes.rows() + own.rows(), count);
               xi << modes, own;
               for (const int row : at.rows[place]) {
                 const Setting setting = row_of(query, row);
                 const Matrix root = unmeasured_root(setting);
                 Matrix errors = terms_.gather(setting, columns, xi);
                 accumulate(1, root, normal_matrix(normals, root.cols(), count),
                            errors);
                 visit(row, errors);
               }
             });
}

}  // namespace evocurve
