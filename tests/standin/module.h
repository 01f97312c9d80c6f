// The stand-in's machine code: a shared library for the host, with the source that it was built from.
#pragma once

#include <map>

#include "tests/standin/kernel_interface.h"
#include "tests/standin/machine.h"

namespace tiercel::standin {

std::string make_image(const std::string& source, const std::string& library);

struct Function {
  std::string name;
  const KernelEntry* entry;
  std::size_t max_launch_shared_bytes;

  std::size_t static_shared_bytes() const;
  // Blocks run one after another, in a seeded direction.
  void run(unsigned blocks, unsigned threads, std::size_t launch_shared_bytes, const std::string& arguments) const;
};

class Module {
 public:
  // If TIERCEL_STANDIN_SOURCES names a folder, this saves the source there.
  explicit Module(const void* image);
  Module(const Module&) = delete;
  ~Module();

  // Null if there is none.
  Function* function(const std::string& name);

 private:
  void* library_;
  std::map<std::string, Function> functions_;
};

}  // namespace tiercel::standin
