#include "common/direct_file.h"

#include "common/descriptor.h"
#include "common/error.h"
#include "common/file_errors.h"

namespace tiercel {

DirectFile::DirectFile(const File& file) : descriptor_(std::make_unique<Descriptor>()) {
  const std::string& path = file.path();
  if (const int error = descriptor_->open(path, O_RDONLY | O_DIRECT)) throw_system_error("open", path, error);
  struct stat status{};
  // cuFile refuses a descriptor with O_NONBLOCK.
  if (::fstat(descriptor(), &status) != 0 || ::fcntl(descriptor(), F_SETFL, O_DIRECT) != 0) {
    throw_system_error("examine", path, errno);
  }
  if (!S_ISREG(status.st_mode) || version_of(status) != file.version()) {
    throw Error(ErrorCode::kIo, "\"{}\" is not the file that was opened", path);
  }
}

DirectFile::~DirectFile() = default;

int DirectFile::descriptor() const { return descriptor_->number(); }

}  // namespace tiercel
