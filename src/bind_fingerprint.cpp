// Fingerprints of R values, for R/stamps.R. Saved fits hold them, so they
// depend on values alone: not on byte order, text encoding, ALTREP or byte
// code. R's serialisation, on which its hashing packages rest, depends on all
// of those.
#include <Rcpp.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace {

using Word = std::uint64_t;

// One to one in each argument, so that a single changed word always shows.
Word mix(Word state, Word word) {
  state = (state ^ word) * 0x9e3779b97f4a7c15U;
  return state ^ (state >> 32U);
}

// Four independent chains run at about the speed of memory.
template <class WordAt>
Word mix_all(Word state, R_xlen_t count, const WordAt& word_at) {
  std::array<Word, 4> chains{};
  R_xlen_t i = 0;
  for (; i + 4 <= count; i += 4) {
    chains = {mix(chains[0], word_at(i)), mix(chains[1], word_at(i + 1)),
              mix(chains[2], word_at(i + 2)), mix(chains[3], word_at(i + 3))};
  }
  for (; i < count; ++i) state = mix(state, word_at(i));
  for (const Word chain : chains) state = mix(state, chain);
  return mix(state, count);
}

Word of_doubles(const double* values, R_xlen_t count) {
  return mix_all(1, count, [=](R_xlen_t i) {
    Word word = 0;
    std::memcpy(&word, values + i, sizeof word);
    return word;
  });
}

Word of_integers(const int* values, R_xlen_t count) {
  const auto at = [=](R_xlen_t i) -> Word {
    return static_cast<std::uint32_t>(values[i]);
  };
  return mix_all(count % 2 == 1 ? mix(2, at(count - 1)) : 2, count / 2,
                 [&](R_xlen_t i) { return at(2 * i) | at(2 * i + 1) << 32U; });
}

// Only ASCII counts, since readRDS() may give the rest another encoding.
Word of_text(SEXP text) {
  Word state = text == NA_STRING ? 3 : 4;
  for (const char* next = CHAR(text); *next != 0; ++next) {
    const auto byte = static_cast<unsigned char>(*next);
    if (byte < 128) state = mix(state, byte);
  }
  return state;
}

// NOLINTBEGIN(misc-no-recursion): the depth is that of the nested lists.
Word of_value(SEXP value);

Word of_cells(SEXP cell) {
  Word state = 5;
  for (; cell != R_NilValue; cell = CDR(cell)) {
    state = mix(mix(state, of_value(TAG(cell))), of_value(CAR(cell)));
  }
  return state;
}

// Environments are left out: they change as their functions run.
Word of_contents(SEXP value) {
  switch (TYPEOF(value)) {
    case REALSXP:
      return of_doubles(REAL(value), XLENGTH(value));
    case LGLSXP:
    case INTSXP:
      return of_integers(INTEGER(value), XLENGTH(value));
    case CPLXSXP:
      return of_doubles(&COMPLEX(value)->r, 2 * XLENGTH(value));
    case STRSXP:
      return mix_all(6, XLENGTH(value),
                     [&](R_xlen_t i) { return of_text(STRING_ELT(value, i)); });
    case VECSXP:
      return mix_all(7, XLENGTH(value), [&](R_xlen_t i) {
        return of_value(VECTOR_ELT(value, i));
      });
    case SYMSXP:
      return of_text(PRINTNAME(value));
    case LISTSXP:
    case LANGSXP:
      return of_cells(value);
    case CLOSXP:
      return of_contents(Rcpp::Function("body", R_BaseEnv)(value));
    default:
      return 0;
  }
}

Word of_value(SEXP value) {
  Word state = mix(of_contents(value), TYPEOF(value));
  if (Rf_isVector(value) == FALSE) return state;
  for (SEXP name : {R_NamesSymbol, R_DimSymbol, R_DimNamesSymbol,
                    R_LevelsSymbol, R_ClassSymbol}) {
    state = mix(state, of_contents(Rf_getAttrib(value, name)));
  }
  return state;
}
// NOLINTEND(misc-no-recursion)

}  // namespace

// One for each part, in the 53 bits that a double holds exactly.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_fingerprints(const Rcpp::List& parts) {
  Rcpp::NumericVector result(parts.size());
  for (R_xlen_t i = 0; i < parts.size(); ++i) {
    result[i] = static_cast<double>(of_value(parts[i]) >> 11U);
  }
  result.names() = parts.names();
  return result;
}
