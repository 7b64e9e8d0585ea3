// What an emulated program and its loader exchange. A number has 64 bits, and bytes follow their count.
//
// First come the position of the best instruction set to use, and the weights' bytes. Each request is an action, a
// parameter's position and a list of tensors. Each reply is an error's bytes, of which success has none, and a list of
// tensors. A list is a count and, for each tensor, its type, the bytes of its dims and those of its elements.
#ifndef SYLVITE_EMULATED_PROTOCOL_H
#define SYLVITE_EMULATED_PROTOCOL_H

// NOLINTNEXTLINE(performance-enum-size): this is C
enum sylvite_action { SYLVITE_CALL, SYLVITE_GET_STATE, SYLVITE_SET_STATE, SYLVITE_RESET_STATE };

#endif
