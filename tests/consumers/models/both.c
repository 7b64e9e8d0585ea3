#include <stdio.h>

#include "in_half/model.h"
#include "m/model.h"

int print_both(float x) {
  in_half_model* first = NULL;
  m_model* second = NULL;
  const int64_t dims[] = {1};
  sylvite_tensor tensors[3] = {{SYLVITE_FLOAT32, 1, dims, &x}};
  const int failed = in_half_create(in_half_weights_path, &first) || m_create(m_weights_path, &second) ||
                     in_half_run(first, &tensors[0], &tensors[1]) || m_run(second, &tensors[1], &tensors[2]);
  if (!failed) printf("%g\n", *(const float*)tensors[2].data);
  in_half_destroy(first);
  m_destroy(second);
  return failed;
}
