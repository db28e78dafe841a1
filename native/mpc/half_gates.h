// Half-gates (Zahur, Rosulek and Evans, EUROCRYPT 2015), for eight circuits at once.
//
// The garbler holds each wire's label for 0, and the label for 1 is that XOR an offset whose low
// bit is set. A circuit's table is two blocks for each AND in turn, and then the low bits of its
// outputs' labels for 0. A tweak is the half-gate's number and the circuit's, so none repeats as
// long as no two circuits under one offset have the same number.
#pragma once

#include "mpc/circuit.h"

namespace discolab {

constexpr size_t table_bytes(size_t and_gates) { return (2 * and_gates + 1) * sizeof(Block); }

/// Circuits with consecutive numbers, which share the key's labels.
struct Garbling {
  const Circuit& circuit;
  std::span<const Block> key_labels;
  Block hash_key;
  uint64_t first_circuit;
};

/// Writes a row of `tables` for each 128 of `input_labels`. All the labels are those for 0.
void garble(const Garbling& garbling, Block offset, std::span<const Block> input_labels,
            MutableRows tables, Job& job);

/// The output of each circuit, from one label for each of its input wires.
std::vector<Block> evaluate_garbled(const Garbling& garbling, std::span<const Block> input_labels,
                                    Rows tables, Job& job);

}  // namespace discolab
