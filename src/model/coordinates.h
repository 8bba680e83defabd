// The parameter table, as a map from a point to the parameters. Each free
// parameter has a row, whose transform takes its coordinate u to
//
//   kLogScale      value   = unit e^u
//   kRate          value   = unit / (e^u - 1)
//   kVariance      value^2 = unit u
//   kLogVariance   value^2 = unit e^u
//   kLogSd         value   = unit e^u
//   kFolded        value   = unit sinh^2 u
//   kFoldedShare   value^2 = 1 / (1 + sinh^-4 u)
//
// The solvers differentiate in the logarithms of the first two, and in the
// squares of the rest. Three ties then straighten the likelihood's ridges:
//
// 1. noise^2 gains a floor, which keeps V well conditioned.
// 2. With `shares`, sigma^2 so far is a total, and specific^2 its share of it.
// 3. An `accrued` square so far is what builds up over the tree's height.
#ifndef EVOCURVE_MODEL_COORDINATES_H
#define EVOCURVE_MODEL_COORDINATES_H

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "model/parameters.h"
#include "model/process.h"

namespace evocurve {

enum class Transform : std::uint8_t {
  kLogScale,
  kRate,
  kVariance,
  kLogVariance,
  kLogSd,
  kFolded,
  kFoldedShare
};

struct ParameterRow {
  int slot;  // among the values: a Coordinate, or a regime's ratio after them
  Transform transform;
  double unit;
  bool accrued = false;
  // The longest step over which a quadratic model of the likelihood is trusted.
  double reach = 2;
  // Whether it is an error variance, whose likelihood falls steeply near zero.
  bool error = false;

  bool logged() const { return transform <= Transform::kRate; }
};

// The variance that a process builds up at sigma = 1, and the derivative of its
// logarithm in log mu.
struct Accrued {
  double variance;
  double log_slope;
};
using Accrual = std::function<Accrued(double mu)>;

Accrual accrual_of(std::shared_ptr<const Process> process, double height);

struct Mapped {
  Vector values;  // in the user's units
  Matrix slope;   // of the solvers' coordinates (rows) in the point (columns)
};

struct Coordinates {
  std::vector<ParameterRow> rows;
  Vector given = Vector::Ones(kCoordinates);  // read where a value has no row
  Accrual accrual = nullptr;
  bool shares = false;
  // The floor is `floor` plus `relative_floor` times a free total variance.
  double floor = 0;
  double relative_floor = 0;

  int size() const { return static_cast<int>(rows.size()); }
  bool is_free(int slot) const { return place_of(slot) != kNone; }

  Mapped at(const Vector& point) const;
  // The inverse. It is not finite where no point gives those values.
  Vector point_of(const Vector& values) const;
  // Of the free values' logarithms in the point, where each transform rises.
  double log_jacobian(const Mapped& mapped) const;

 private:
  int place_of(int slot) const;
};

}  // namespace evocurve

#endif  // EVOCURVE_MODEL_COORDINATES_H
