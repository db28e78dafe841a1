#include "bindings/pir_client.h"
#include "pir/single_pass_client.h"

namespace discolab::bindings {

void bind_single_pass(const py::module_& module) {
  using Client = SinglePassClient;
  bind_pir_client<Client>(module, "SinglePassClient");
  py::class_<SinglePass>(module, "SinglePass")
      .def(py::init<uint64_t, uint64_t, uint64_t>(), "rows"_a, "row_bytes"_a, "matrix_rows"_a)
      .def_readonly("matrix_rows", &SinglePass::rows)
      .def_readonly("columns", &SinglePass::columns)
      .def_readonly_static("SEEDED_REQUEST_BYTES", &SinglePass::kSeededRequestBytes)
      .def_property_readonly("has_prp", &SinglePass::has_prp)
      .def_property_readonly("hint_bytes", &SinglePass::hint_bytes)
      .def_property_readonly("lifetime", &Client::lifetime)
      .def("packed_request_bytes", &SinglePass::packed_request_bytes)
      .def("answer_bytes", &SinglePass::answer_bytes)
      .def("permutation_bytes", &Client::permutation_bytes)
      .def_static("lookups_in",
                  [](const py::bytes& request) { return SinglePass::lookups_in(view(request)); })
      .def("make_hints",
           [](const SinglePass& self, const Array<uint8_t>& table, const py::bytes& seed,
              const Control& control) {
             const Pages hints = run(control, std::bind_front(&SinglePass::make_hints, self,
                                                              to_rows(table), to_block(seed)));
             return to_bytes(hints.as<uint8_t>());
           })
      .def("answer",
           [](const SinglePass& self, const Array<uint8_t>& table, const py::bytes& request,
              const Control& control) {
             return to_bytes(run(control, std::bind_front(&SinglePass::answer, self, to_rows(table),
                                                          view(request))));
           })
      .def("client_from_hints",
           [](const SinglePass& self, const py::bytes& hints) {
             return guarded(Client::from_hints(self, view(hints)), self.record_bytes);
           })
      .def("restore_client", [](const SinglePass& self, const py::bytes& saved) {
        return guarded(Client::restore(self, view(saved)), self.record_bytes);
      });
}

}  // namespace discolab::bindings
