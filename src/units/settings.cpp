// The default model's terms within taxa.
#include "learn/settings.cpp"

#include "learn/setting_evidence.cpp"
#include "learn/setting_removal.cpp"
#include "learn/setting_sizes.cpp"
#include "learn/setting_tree.cpp"
