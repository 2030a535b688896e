#include "king/starter_pill.hpp"

asm(".pushsection .rodata\n"
    "fief_starter_begin: .incbin \"" FIEF_STARTER_PILL
    "\"\n"
    "fief_starter_end: .popsection\n");

extern "C" [[gnu::visibility("hidden")]] const char fief_starter_begin[], fief_starter_end[];

namespace fief {

std::string_view starter_pill() { return {&fief_starter_begin[0], &fief_starter_end[0]}; }

}  // namespace fief
