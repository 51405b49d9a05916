/* Large products through oneDNN, by the part of its C API that versions 2.6 and 3 share. */
#ifndef CPU_ONEDNN_H
#define CPU_ONEDNN_H

#include "cpu/product.h"
#include "cpu/variants.h"

/* Holds oneDNN to the variant's instruction set. That can be done once in a process: false if it is
 * already bound to a wider one, and so must not be used. */
bool onednn_start(variant kernels);

/* An f32 product without its bias, on the calling thread alone. False if oneDNN fails. */
bool onednn_multiply(const product *p);

#endif
