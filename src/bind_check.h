// Users can edit any list, and files decay. So every size and index that the
// engine relies on is checked where it arrives, in at most a pass over it.
#ifndef EVOCURVE_BIND_CHECK_H
#define EVOCURVE_BIND_CHECK_H

#include <Rcpp.h>

#include <string>
#include <vector>

#include "infer/mcmc.h"
#include "solver/data.h"

namespace evocurve::bind {

// Unless `sound`, raises R's error of class evocurve_error_damaged.
void require(bool sound, const char* fault);

// Runs `read`, and raises that error if a part is absent or of the wrong type.
template <class Read>
auto reading(const Read& read) {
  constexpr const char* kFault = "a part is missing or has the wrong type";
  try {
    return read();
  } catch (const Rcpp::not_compatible&) {
    require(false, kFault);
    throw;
  } catch (const Rcpp::not_a_matrix&) {
    require(false, kFault);
    throw;
  } catch (const Rcpp::index_out_of_bounds&) {
    require(false, kFault);
    throw;
  }
}

// Each of these returns its first argument.
Topology checked(Topology tree);
Axis checked(Axis axis);
MeanBasis checked(MeanBasis basis);
Query checked(Query query, int nodes, Index terms);
Points checked(const Points& points, Index taxa, Index positions);
std::vector<int> distinct_nodes(std::vector<int> nodes, int count);

void check_data(const Data& data, const Structure& structure);
// These two are for data that have passed it, and for their channels' parts.
void check_solver(const Data& data, const Structure& structure,
                  const std::string& route);
void check_channels(const Data& data, const Eigen::MatrixXi& matched,
                    const Matrix& root);
void check_binary(const Topology& shape, const std::vector<double>& ages);
void check_roles(const BinaryTree& tree, const std::vector<Role>& roles);
void check_guide(const Guide& guide, int tips);
void check_tuning(const Tuning& tuning, int size, bool dated);

}  // namespace evocurve::bind

#endif  // EVOCURVE_BIND_CHECK_H
