#include "client/session.h"

namespace discolab::client {

void Context::note(const std::string& shortcut) {
  if (std::ranges::find(shortcuts, shortcut) == shortcuts.end()) shortcuts.push_back(shortcut);
}

Catalogue ask_for_catalogue(Context& context, std::optional<Stamp> held, uint64_t setup_bytes,
                            Meter& meter) {
  const Stamp current = context.servers.stamp();
  const uint64_t buckets = context.design().buckets;
  if (current.version == 1) return {{{current, buckets}}, {}};
  const Bytes hints = encode_stamp(held.value_or(Stamp{}));
  const Bytes no_contacts = encode_stamp({});
  const uint64_t list_bytes = framing_bytes(1) + Catalogue::kMaxTables * Catalogue::kListingBytes;
  const Frame update =
      context.servers.ask({MessageKind::kUpdateRequest, current, {hints, no_contacts}},
                          MessageKind::kUpdate, std::nullopt, list_bytes + setup_bytes, meter);
  Catalogue catalogue = decode_catalogue(update, buckets);
  if (!held) catalogue.edit_logs.clear();
  return catalogue;
}

}  // namespace discolab::client
