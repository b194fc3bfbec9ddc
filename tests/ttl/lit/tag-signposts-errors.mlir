// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-tag-signposts

func.func @a_signpost_that_ends_in_a_branch(%c: i1) {
  // expected-error @below {{does not end in the place where it begins}}
  ttl.signpost "open"
  scf.if %c {
    ttl.end_signpost
  }
  return
}
