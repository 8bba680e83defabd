// RcppExports.cpp includes this first. It quiets Eigen as linalg/eigen.h does.
#ifndef EVOCURVE_TYPES_H
#define EVOCURVE_TYPES_H

#pragma GCC system_header

#include <RcppEigen.h>

#endif  // EVOCURVE_TYPES_H
