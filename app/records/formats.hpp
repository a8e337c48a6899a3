// The reader and writer of each format. To add one, name it in Format, and choose it in record_file.cpp.
#pragma once

#include "app/records/record_file.hpp"
#include "app/text/pem.hpp"

namespace ctrugpu::files {

// bare.cpp: records with nothing around them. `describe` is called once the first line has proved to be hex.
std::unique_ptr<RecordReader> read_raw(Input& input, const Description& description);
std::unique_ptr<RecordReader> read_hex(Input& input, const std::function<Description()>& describe);
std::unique_ptr<RecordWriter> write_raw(Sink& sink);
std::unique_ptr<RecordWriter> write_hex(Sink& sink);

// table.cpp: tables, and folders with a record in each file. The reader leaves out bad rows if the job keeps
// going, and otherwise throws once it has found them all. The writer has a column of ids if the first block
// has ids.
std::unique_ptr<RecordReader> read_table(Input& input, const Expected& expected);
std::unique_ptr<RecordWriter> write_table(Sink& sink, const Description& description);
// Reads a table's column of ids, or a list with one on each line.
std::vector<std::string> read_ids(Input& input, const tables::TableOptions& options);

// container.cpp: the ctru container. `pem` is at the start of a block, or is null for a binary file.
inline constexpr std::string_view kContainerLabelStart = "CTRUGPU ";
std::unique_ptr<RecordReader> read_container(Input& input, std::unique_ptr<PemReader> pem = nullptr);
std::unique_ptr<RecordWriter> write_container(Sink& sink, const Description& description);

// pkix.cpp: ML-KEM and X-Wing keys as SubjectPublicKeyInfo, PKCS #8 or X.509. `pem` is as above. The reader
// expands an ML-KEM key that comes as a seed, and keeps the seed in the block.
std::unique_ptr<RecordReader> read_pkix(Input& input, std::unique_ptr<PemReader> pem,
                                        const Expected& expected);
std::unique_ptr<RecordWriter> write_pkix(Sink& sink, const Description& description);
// Throws a usage Error unless these records have such a form.
void require_pkix_form(const Description& description);

}  // namespace ctrugpu::files
