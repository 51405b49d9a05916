/* Beam search. */
#ifndef DECODER_BEAM_H
#define DECODER_BEAM_H

#include "search.h"

feint_status beam_decode(void *self, const feint_stepper *stepper);

#endif
