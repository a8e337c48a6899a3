// Whatever compare accepts must give a table, JSON and a page, with no NaN in them.
#include <nlohmann/json.hpp>

#include "app/bench/report/compare.hpp"
#include "app/bench/report/page.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace ctrugpu::test {

void fuzz(Bytes data) {
  const bench::Run run =
      bench::parse_run(parse_json({reinterpret_cast<const char*>(data.data()), data.size()}));
  const std::vector<bench::Run> runs = {run, run};
  const bench::Ranking ranking = bench::rank(runs);
  require(!bench::comparison_text(runs, ranking).empty(), "the table is empty");
  require(bench::comparison_json(runs, ranking).at("runs").size() == 2, "the JSON lacks a run");
  const std::string page = bench::comparison_page(ranking);
  for (const char* number : {"=\"nan", "=\"-nan", "=\"inf", "=\"-inf"}) {
    require(page.find(number) == std::string::npos, "a coordinate is not a number");
  }
}

}  // namespace ctrugpu::test
