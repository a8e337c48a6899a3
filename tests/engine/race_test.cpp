#include "engine/race.hpp"

#include "tests/support/catch.hpp"

namespace ctrugpu::test {
namespace {

// The time that 1,000 calls take, over what the quicker side alone would.
double cost_of_choosing(Race& race, double cpu, double gpu, double min_cpu) {
  constexpr int kCalls = 1000;
  double total = 0;
  race.enter(1, min_cpu);
  for (int i = 0; i < kCalls; i++) {
    const bool on_gpu = race.picks_gpu();
    race.record(on_gpu, on_gpu ? gpu : cpu);
    total += on_gpu ? gpu : cpu;
  }
  return total / (kCalls * std::min(cpu, gpu));
}

}  // namespace

TEST_CASE("a race costs little beside the quicker side, and follows a change of lead") {
  for (const double ratio : {1.2, 2.0, 10.0}) {
    CAPTURE(ratio);
    Race race;
    CHECK(cost_of_choosing(race, 1, ratio, 0) < 1.06);
    cost_of_choosing(race, 1, 1 / ratio, 0);
    CHECK(cost_of_choosing(race, 1, 1 / ratio, 0) < 1.03);
  }
}

TEST_CASE("a CPU that cannot win is never tried") {
  Race race;
  CHECK(cost_of_choosing(race, 30, 1, 15) == 1);
}

}  // namespace ctrugpu::test
