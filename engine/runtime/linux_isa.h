// Which version of the kernels this processor runs. The lists are those of native/load/target.cpp, and the compile
// driver says which part of one a model has.
#ifndef SYLVITE_LINUX_ISA_H
#define SYLVITE_LINUX_ISA_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifdef __aarch64__
#include <sys/auxv.h>

static const char* const sylvite_isas[] = {"neon", "dot"};

static int sylvite_best_isa(void) { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }

static bool sylvite_enable_isa(int isa) {
  (void)isa;
  return true;
}
#else
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char* const sylvite_isas[] = {"sse", "avx2", "avx512", "vnni", "amx"};

static int sylvite_best_isa(void) {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  const unsigned basics = bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C;
  if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basics) != basics || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 0;
  unsigned saved = 0;  // The registers that the operating system saves.
  __asm__("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  const unsigned avx2 = bit_AVX2 | bit_BMI | bit_BMI2;
  const unsigned avx512 = bit_AVX512F | bit_AVX512CD | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
  if ((saved & 0x6) != 0x6 || (b & avx2) != avx2) return 0;
  if ((saved & 0xE0) != 0xE0 || (b & avx512) != avx512) return 1;
  const unsigned vnni = bit_AVX512VNNI | bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512BITALG;
  if ((c & vnni) != vnni) return 2;
  const unsigned amx = 1U << 24 | 1U << 25;  // Tiles and their bytes, which GCC and Clang name differently.
  return (d & amx) == amx ? 4 : 3;
}

// Linux saves the matrix unit's registers only for a process that asks, and refuses one with a small signal stack.
static bool sylvite_enable_isa(int isa) {
  const int request_permission = 0x1023;
  const int tile_data = 18;
  return strcmp(sylvite_isas[isa], "amx") != 0 || syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}
#endif

// Its position in the list, and at most `last`.
static int sylvite_chosen_isa(int last) {
  const char* const most = getenv("SYLVITE_MAX_ISA");
  const int best = sylvite_best_isa();
  int isa = 0;
  while (isa < best && isa < last && (!most || strcmp(most, sylvite_isas[isa]) != 0)) ++isa;
  return sylvite_enable_isa(isa) ? isa : isa - 1;
}

#endif
