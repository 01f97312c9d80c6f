// read_csv() of one file. A morsel is a block of rows, and only the columns of the scan are parsed. No row is dropped
// and no value is changed unless an option asks for it: what does not fit is an error that names its line.
#pragma once

#include "formats/file_format.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_csv_file(const FileRequest& request);
void check_csv_column_options(const std::vector<NamedArgument>& arguments, const Schema& columns);

}  // namespace tiercel
