// The numbers that can change an answer of the default model. Any other number
// in observe/ and learn/ is a starting value, a tolerance or a guard against
// rounding. vignette("methods") says where each enters, and
// inst/bench/constants.R halves and doubles them.
#ifndef EVOCURVE_OBSERVE_CONSTANTS_H
#define EVOCURVE_OBSERVE_CONSTANTS_H

namespace evocurve {

struct Constants {
  // Positions are one if they differ by less than this share of the shortest
  // step along any curve. No curve can change visibly over that distance.
  double same_position = 1e-3;

  // A slip lies this many median departures from the median curve, or more.
  // That is about 11 standard deviations; real curves reach half as far.
  double slip_distance = 16;
  // The readings of each x that those medians are taken from. More would only
  // cost time.
  double slip_sample = 64;

  // Fewer knots would save no time. There are as many stretches: see weights.h.
  double fewest_knots = 32;
  // Detail with less than this share of the variance between curves gets no
  // knots. Its size is 1% of their spread, which no plot would show.
  double unseen_detail = 1e-4;
  // Over all channels. The learning's memory is the square of this.
  double most_knots = 2048;
  // Of the curves' span. The learning costs the cube of this, and as much again
  // for each curve that is not whole. Past one of those, modes are fewer.
  double most_modes = 512;

  // The bandwidth of the kernel's amplitude, as a share of the range of x.
  // Narrower changes in spread are left to the curves' own scatter.
  double amplitude_width = 0.05;
  // The greatest Matern smoothness, which no sample can tell from infinity.
  double smoothest = 16;
  // The prior median of the kernel's length scale, as a share of the range of
  // x.
  double prior_length = 0.25;
  // The standard deviation of the log-normal priors: a factor of 20 each way.
  double prior_spread = 3;

  // The prior mean of log(1 + height / mu), which puts even odds on a half-life
  // above and below two fifths of the tree's height.
  double prior_decay = 1.5;
  // The root's variance about the mean is at most this many times what accrues
  // over the tree. Near Brownian motion it would undo the mean's smooth prior.
  double root_limit = 4;

  // A study's curve, or a taxon's own slope, is a constant plus enough shapes
  // to leave out only this share of the noise's variance.
  double term_detail = 0.05;
  // A study has at most so many of those, and a slope an eighth as many.
  double term_shapes = 32;
  // Over all the studies, whose solution costs the cube of this. Past 30
  // studies each has fewer shapes.
  double shared_shapes = 1024;
};

// Only the study of these numbers changes them.
inline Constants constants;

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_CONSTANTS_H
