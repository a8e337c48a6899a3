// The ctru container, in binary or as PEM. docs/formats.md specifies it.
#pragma once

#include "app/records/record_file.hpp"
#include "app/text/pem.hpp"

namespace ctrugpu::files {

inline constexpr std::string_view kContainerLabelStart = "CTRUGPU ";

std::unique_ptr<RecordReader> read_container(Input& input);
// `pem` stands at the start of a block.
std::unique_ptr<RecordReader> read_pem_container(std::unique_ptr<PemReader> pem);

std::unique_ptr<RecordWriter> write_container(Sink& sink, const Description& description);

}  // namespace ctrugpu::files
