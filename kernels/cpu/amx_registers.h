/* The registers of AMX, Intel's matrix unit, on x86-64. */
#ifndef CPU_AMX_REGISTERS_H
#define CPU_AMX_REGISTERS_H

#include <immintrin.h>
#include <stdint.h>

/* Gives all eight 16 rows of 64 bytes, and zeroes them. Call `_tile_release` when done. */
__attribute__((target("amx-tile"))) static inline void amx_shape_registers(void)
{
    static const struct {
        uint8_t palette;
        uint8_t reserved[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {.palette = 1,
                .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64},
                .rows = {16, 16, 16, 16, 16, 16, 16, 16}};
    _tile_loadconfig(&shapes);
}

#endif
