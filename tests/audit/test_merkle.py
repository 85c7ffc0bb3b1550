import json
from base64 import b64decode
from hashlib import sha256

from audit.proof import merkle
from tests.support import needs

LEAVES = [merkle.leaf_hash(b"%d" % n) for n in range(34)]


def vectors(name):
    cases = [json.loads(line) for line in needs.shared(f"data/vectors/rfc9162/{name}.jsonl").read_text().splitlines()]
    assert len(cases) == 98
    return [(case, [b64decode(node) for node in case["proof"] or []]) for case in cases]


def tree_hash(leaves):
    """The RFC's own recursive definition."""
    if len(leaves) <= 1:
        return leaves[0] if leaves else sha256().digest()
    split = max(2**power for power in range(8) if 2**power < len(leaves))
    return sha256(b"\x01" + tree_hash(leaves[:split]) + tree_hash(leaves[split:])).digest()


def lookup(subtree):
    return tree_hash(LEAVES[subtree.start : subtree.end])


def test_the_inclusion_vectors_pass():
    for case, proof in vectors("inclusion"):
        leaf, root = b64decode(case["leafHash"] or ""), b64decode(case["root"] or "")
        assert merkle.is_included(leaf, case["leafIdx"], case["treeSize"], proof, root) != case["wantErr"], case


def test_the_consistency_vectors_pass():
    for case, proof in vectors("consistency"):
        old, new = b64decode(case["root1"] or ""), b64decode(case["root2"] or "")
        assert merkle.is_consistent(case["size1"], old, case["size2"], new, proof) != case["wantErr"], case


def test_every_proof_of_every_small_tree_holds():
    frontier = merkle.Frontier()
    assert frontier.root() == tree_hash([])
    for size, leaf in enumerate(LEAVES, 1):
        frontier.append(leaf)
        root = frontier.root()
        assert root == tree_hash(LEAVES[:size])
        for n in range(size):
            assert merkle.is_included(LEAVES[n], n, size, merkle.inclusion_proof(lookup, n, size), root)
            proof = merkle.consistency_proof(lookup, n + 1, size)
            assert merkle.is_consistent(n + 1, tree_hash(LEAVES[: n + 1]), size, root, proof)


def test_subtree_hashes_can_stand_in_for_any_run_of_leaves():
    for start in range(len(LEAVES)):
        for end in range(start, len(LEAVES) + 1):
            frontier = merkle.Frontier(start, [lookup(subtree) for subtree in merkle.cover(0, start)])
            for subtree in merkle.cover(start, end):
                frontier.append(lookup(subtree), subtree.level)
            assert frontier.root() == tree_hash(LEAVES[:end])
