// The random numbers of a chain. Each draw seeds its own stream, so a run
// that is cut into pieces needs no generator's state to go on.
#ifndef EVOCURVE_INFER_MCMC_RANDOM_H
#define EVOCURVE_INFER_MCMC_RANDOM_H

#include <array>
#include <cmath>
#include <cstdint>
#include <random>

namespace evocurve {

class Random {
 public:
  Random(int seed, int chain, int iteration)
      : bits_(mixed(seed, chain, iteration)) {}

  double uniform() { return std::uniform_real_distribution<>()(bits_); }
  double normal() { return normal_(bits_); }
  double chi_squared(double df) {
    return std::chi_squared_distribution<>(df)(bits_);
  }
  int below(int count) {
    return std::uniform_int_distribution<>(0, count - 1)(bits_);
  }
  // A Gaussian step whose size is itself random, for moves that are not tuned.
  double step(double largest) {
    const double size = largest * std::exp(-3 * uniform());
    return size * normal();
  }
  bool chance(double probability) { return uniform() < probability; }
  // The Metropolis-Hastings test. A ratio that is NaN fails it.
  bool accept(double log_ratio) { return std::log(uniform()) < log_ratio; }

 private:
  static std::uint64_t mixed(int seed, int chain, int iteration) {
    std::array<std::uint32_t, 2> words{};
    std::seed_seq{seed, chain, iteration}.generate(words.begin(), words.end());
    return (std::uint64_t{words[0]} << 32U) | words[1];
  }

  std::mt19937_64 bits_;
  std::normal_distribution<> normal_;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_MCMC_RANDOM_H
