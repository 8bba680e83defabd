#include "observe/student.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace evocurve {
namespace {

// With more, one slip among many clean readings would keep most of its weight.
constexpr std::array<double, 5> kFreedoms{3, 4, 6, 8, 12};

double log_likelihood(const std::vector<double>& sizes, double scale,
                      double freedom) {
  const double constant = std::lgamma((freedom + 1) / 2) -
                          std::lgamma(freedom / 2) - std::log(freedom) / 2;
  double total = 0;
  for (const double size : sizes) {
    const double z = size / scale;
    total += constant - (freedom + 1) / 2 * std::log1p(z * z / freedom);
  }
  return total;
}

}  // namespace

double quantile_of(std::vector<double>& values, double share) {
  if (values.empty()) return 0;
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(
                           share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

double usual_size(std::vector<double>& sizes) {
  return quantile_of(sizes, 0.75) / 1.15;
}

Student::Student(std::vector<double> sizes)
    : scale_(usual_size(sizes)), freedom_(kFreedoms.back()) {
  double best = -std::numeric_limits<double>::infinity();
  for (const double freedom : kFreedoms) {
    const double height = log_likelihood(sizes, scale_, freedom);
    if (!(height >= best)) continue;
    best = height;
    freedom_ = freedom;
  }
}

double Student::departure_at(double weight) const {
  return std::sqrt((freedom_ + 1) / weight - freedom_);
}

}  // namespace evocurve
