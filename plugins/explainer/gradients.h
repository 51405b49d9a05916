/* The explainers that differentiate the model with respect to its input vectors. */
#ifndef EXPLAINER_GRADIENTS_H
#define EXPLAINER_GRADIENTS_H

#include <feint/explainer.h>

extern const feint_plugin gradient_x_input_plugin, integrated_gradients_plugin;

#define EXPLAINER_INTERFACE(slot)                                                                  \
    FEINT_INTERFACES(FEINT_INTERFACE(                                                              \
        FEINT_EXPLAINER, (&(const feint_explainer){sizeof(feint_explainer), .explain = (slot)})))

#endif
