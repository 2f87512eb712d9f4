#include "arguments.hpp"
#include "popout/runtime.hpp"

using popout::bindings::ModulePart;

std::vector<void (*)(pybind11::module_&)>& ModulePart::get_registry() {
  static std::vector<void (*)(pybind11::module_&)> parts;
  return parts;
}

PYBIND11_MODULE(_core, module) {
  module.attr("__version__") = popout::version();
  module.attr("defaults") = pybind11::dict();
  module.def("instruction_set", popout::instruction_set);
  module.def("instruction_sets", popout::instruction_sets);
  module.def("has_openmp", popout::has_openmp);
  module.def("default_threads", popout::default_threads);
  for (const auto add : ModulePart::get_registry()) add(module);
}
