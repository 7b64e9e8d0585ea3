// The types that every compiled model's C API shares.
#ifndef SYLVITE_TENSOR_H
#define SYLVITE_TENSOR_H

#include <stddef.h>
#include <stdint.h>

// The numbers are ONNX's.
typedef enum sylvite_type {  // NOLINT(performance-enum-size): this is C
  SYLVITE_FLOAT32 = 1,
  SYLVITE_UINT8 = 2,
  SYLVITE_INT8 = 3,
  SYLVITE_UINT16 = 4,
  SYLVITE_INT16 = 5,
  SYLVITE_INT32 = 6,
  SYLVITE_INT64 = 7,
  SYLVITE_BOOL = 9,
  SYLVITE_FLOAT16 = 10,
  SYLVITE_FLOAT64 = 11,
  SYLVITE_UINT32 = 12,
  SYLVITE_UINT64 = 13,
  SYLVITE_BFLOAT16 = 16
} sylvite_type;

// Dense and row-major. A bool is one byte.
typedef struct sylvite_tensor {
  int32_t type;  // A sylvite_type.
  int32_t rank;
  const int64_t* dims;
  const void* data;
} sylvite_tensor;

// Gives memory for an output, aligned as malloc's is, or null.
typedef void* (*sylvite_allocate)(void* context, int32_t output, size_t bytes);

#endif
