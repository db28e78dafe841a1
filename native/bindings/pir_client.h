// What the clients of all PIR schemes have in common.
#pragma once

#include <atomic>

#include "bindings/convert.h"
#include "pir/client.h"

namespace discolab::bindings {

/// Lends the client to one caller at a time, since calls run without the GIL.
template <class Client>
class GuardedClient {
 public:
  GuardedClient(Client client, size_t bytes_per_row)
      : row_bytes(bytes_per_row), client_(std::move(client)) {}

  auto borrow() {
    if (busy_.test_and_set()) throw InputError("this PIR client is in use by another call");
    const auto give_back = [this](Client*) { busy_.clear(); };
    return std::unique_ptr<Client, decltype(give_back)>(&client_, give_back);
  }

  size_t row_bytes;

 private:
  Client client_;
  std::atomic_flag busy_;
};

template <class Client>
auto guarded(Client client, size_t row_bytes) {
  return std::make_unique<GuardedClient<Client>>(std::move(client), row_bytes);
}

template <class Client>
py::class_<GuardedClient<Client>> bind_pir_client(const py::module_& module, const char* name) {
  using Guarded = GuardedClient<Client>;
  return py::class_<Guarded>(module, name)
      .def("request",
           [](Guarded& self, const Array<int64_t>& rows, const py::bytes& seed,
              const Control& control) {
             const auto requests =
                 run(control, [&, wanted = to_vector(rows), secret = to_block(seed)](Job& job) {
                   return self.borrow()->request(wanted, secret, job);
                 });
             return py::make_tuple(to_bytes(requests.offline), to_bytes(requests.online));
           })
      .def("reconstruct",
           [](Guarded& self, const py::bytes& offline, const py::bytes& online) {
             const auto records = self.borrow()->reconstruct(view(offline), view(online));
             return py::make_tuple(to_table(records.rows, self.row_bytes), to_flags(records.found));
           })
      .def("apply_edits",
           [](Guarded& self, const Array<int64_t>& rows, const Array<uint8_t>& deltas,
              const Control& control) {
             run(control, [&, edited = to_vector(rows), changes = to_rows(deltas)](Job& job) {
               self.borrow()->apply_edits(edited, changes, job);
             });
           })
      .def("refresh_index",
           [](Guarded& self, const Control& control) {
             run(control, [&](Job& job) { self.borrow()->refresh_index(job); });
           })
      .def("is_spent",
           [](Guarded& self, uint32_t lookups) { return self.borrow()->is_spent(lookups); })
      .def("save", [](Guarded& self) { return to_bytes(self.borrow()->save()); })
      .def("memory_bytes", [](Guarded& self) { return self.borrow()->memory_bytes(); });
}

}  // namespace discolab::bindings
