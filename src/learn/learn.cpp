#include "learn/learn.h"

#include "learn/learner.h"

namespace evocurve {

Lesson learn(const Structure& structure, const Measurements& measurements,
             const Syllabus& syllabus) {
  return Learner(structure, measurements, syllabus).run();
}

Readings readings_under(const Layout& layout, const Measurements& measurements,
                        const Amendments& amendments) {
  Readings readings(measurements, layout.grid);
  readings.amend(amendments);
  readings.set_layout(layout);
  return readings;
}

Leaves leaves_about_mean(const Learned& learned, const Matrix& design,
                         Readings& readings) {
  const Layout& layout = learned.layout;
  readings.fill_small_gaps(layout);
  Leaves leaves =
      leaves_of(readings, readings.whole_values(layout.noise_shape()),
                learned.errors, learned.basis);
  leaves.subtract(times(learned.mean, design.transpose()));
  return leaves;
}

void retabulate(const Measurements& measurements, const Matrix& design,
                Lesson& lesson) {
  const Learned& learned = lesson.learned;
  const Layout& layout = learned.layout;
  if (lesson.discounts.freedom.size() > 0) {
    lesson.discounts = screen(Readings(measurements, layout.grid),
                              Terms(design).unexplained());
  }
  Readings readings =
      readings_under(layout, measurements, lesson.discounts.amendments);
  const Leaves leaves = leaves_about_mean(learned, design, readings);
  lesson.table = in_user_units(
      tabulate(readings, layout, leaves, learned.columns), learned);
}

}  // namespace evocurve
