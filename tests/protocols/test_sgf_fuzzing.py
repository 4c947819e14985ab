"""Any input gives games or reasons, and the fast ways of reading agree with the plain ones."""

import contextlib

from hypothesis import given, settings
from hypothesis import strategies as st
from sgf_samples import final_colours
from sgfmill import sgf_grammar

from go.game import colours
from go.sgf import parsing, sources
from go.sgf.replay import state_of
from mcts.support.errors import InputError

PIECES = st.sampled_from(
    [
        *"();[]\\ \n:",
        *("(;", ";B[aa]", ";W[ab]", ";B[ba]", ";W[bb]", ";W[]", "AB[aa:cb]", "AW[ab]", "AE[aa]"),
        *("SZ[3]", "SZ[3:2]", "HA[2]", "PL[W]", "C[", "KM[", "RE[W+", "CA[sjis]"),
        *("9" * 30, "表", "\0", "B", "tt"),
    ]
)


@settings(max_examples=1500)
@given(
    st.lists(PIECES, max_size=14),
    st.sampled_from(["utf-8", "cp932", "utf-16-le"]),
    st.binary(max_size=3),
)
def test_any_input_gives_games_or_reasons_and_both_boards_agree(pieces, codec, noise):
    content = f"(;SZ[3]{''.join(pieces)})".encode(codec)
    results = list(sources.games_in("fuzz", iter([content[:9] + noise[2:] + content[9:] + noise])))
    assert results
    for found in results:
        if isinstance(found, sources.Found) and found.record.rows == found.record.columns == 3:
            fast = slow = None
            with contextlib.suppress(InputError):
                fast = colours(state_of(found.record)).tolist()
            with contextlib.suppress(InputError):
                slow = final_colours(found.record)
            assert fast == slow


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from(
            [";B[aa]", ";W[bb] ", ";W[]", "C[;B[cc\\] x]", "C[\\\\]", "TR[aa][bb]", ";"]
        )
    )
)
def test_folding_runs_of_moves_loses_none(pieces):
    source = f"(;{''.join(pieces)})".encode()
    plain = sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(source))
    (found,) = sources.games_in("game", iter([source if b"[" in source else b"(;)"]))
    assert found.record.move_count == sum(len(node.keys() & {"B", "W"}) for node in plain)
    assert len(parsing.main_line(source)) <= source.count(b";")


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["SZ[9]", "AP[a]", "\n", "C[;B[a]", "C[\\]]", "[b]", "Ab[]", "C[(]"])),
    st.lists(st.sampled_from([";B[aa]", "; W[bb]\n", ";B[cc]", ";W[]", "C[]"])),
)
def test_a_plain_game_reads_as_it_does_by_the_whole_grammar(root, moves):
    def outcome(parse):
        with contextlib.suppress(InputError):
            return parse(f"(;{''.join(root + moves)})".encode())

    assert outcome(parsing.main_line) == outcome(parsing.parsed_main_line)
