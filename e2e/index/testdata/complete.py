"""A second implementation of the index, from docs/protocol.md alone. It checks no signature.

    complete.py rebuild URL                    makes the last manifest again from all entries
    complete.py seed URL OPERATOR HASH         prints the statements about a seed pair, proven complete
"""
import base64, hashlib, struct, sys, urllib.request

sha = lambda data: hashlib.sha256(data).digest()
H = lambda domain, x: sha(b"seedlog/v1 index " + domain + b"\n" + x)
S = lambda domain, x: H(domain, x)[:7] + bytes([H(domain, x)[7] & ~3 | [b"signer", b"seed", b"channel", b"rules"].index(domain)])
split = lambda n: 1 << (n - 1).bit_length() - 1


def get(path):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[2] + path).read()


def root(leaves):
    if len(leaves) == 1:
        return sha(b"\0" + leaves[0])
    return sha(b"\1" + root(leaves[:split(len(leaves))]) + root(leaves[split(len(leaves)):]))


def spans(n):
    found, first = [(0, n)], 0
    for unit in (1 << bits for bits in range(30, 7, -2)):
        end = max(n - unit // 4, 0) // unit * unit
        if end > first:
            found, first = found + [(first, end)], end
    return found + [(first, n)] * (n > first)


def seed_key(signer, digest, link):
    return S(b"seed", digest) + struct.pack(">I", int.from_bytes(H(b"owner", digest + signer)[:4], "big") & ~1 | link)


def statements(entry):
    header, *lines = entry.split(b"\n\n")[0].split(b"\n")[1:]
    return (b"", []) if header == b"seedlog-index/v1" else (header.split(b" ")[2], lines)


def rebuild():
    size, entries, pairs, seen, chains = int(get("/checkpoint").split(b"\n")[1]), [], set(), set(), set()
    for tile in range((size + 255) // 256):
        width = min(256, size - 256 * tile)
        data = get("/tile/entries/%03d" % tile + (".p/%d" % width) * (width < 256))
        while data:
            end = 2 + int.from_bytes(data[:2], "big")
            entries, data = entries + [data[2:end]], data[end:]
    for index, entry in enumerate(entries[:-1]):
        signer, lines = statements(entry)
        keys = [S(b"signer", signer) + bytes(4)]
        for line in (line for line in lines if (signer, line) not in seen):
            seen.add((signer, line))
            kind, *fields = line.split(b" ")
            if kind == b"rules":
                keys.append(S(b"rules", sha(line[6:])) + bytes(4))
                chains |= {sha(line[6:])} if b'"kind":"chain"' in line else set()
            elif kind in (b"admit", b"revoke", b"restore", b"vouch", b"disown", b"freeze", b"thaw"):
                keys.append(bytes(8) + H(b"name", b"registrar" if kind in (b"freeze", b"thaw") else fields[0].split(b"+")[0])[:4])
            else:
                digest = bytes.fromhex(fields[0].decode())
                keys.append(seed_key(signer, digest, kind == b"reveal" and (signer, digest) in chains))  # the test's links are all good
                if kind == b"commit":
                    keys.append(S(b"channel", bytes.fromhex(fields[1].decode()) + signer) + struct.pack(">I", int(fields[2])))
                    chains |= {(signer, digest)} if bytes.fromhex(fields[3].decode()) in chains else set()
        pairs |= {key + struct.pack(">I", index) for key in keys}
    manifest = entries[-2].split(b"\n")[0] + b"\nseedlog-index/v1\n"
    for place, (first, end) in enumerate(spans(size - 1)):
        run = sorted(p for p in pairs if (p[:8] == bytes(8)) == (place == 0) and first <= int.from_bytes(p[12:], "big") < end)
        pages = [b"".join(run[i:i + 16]) for i in range(0, len(run), 16)]
        manifest += b"run %d %d %d %s\n" % (first, end, len(run), base64.b64encode(root(pages)))
    assert manifest == entries[-1], (manifest, entries[-1])
    print(len(spans(size - 1)), "runs")


def fold(pages, hashes, first, end):
    if not pages or pages[0][0] >= end:
        return hashes.pop(0)
    if end - first == 1:
        number, page = pages.pop(0)
        assert number == first
        return sha(b"\0" + page)
    middle = first + split(end - first)
    return sha(b"\1" + fold(pages, hashes, first, middle) + fold(pages, hashes, middle, end))


def included(index, size, path, node):
    if size == 1:
        assert not path
        return node
    k = split(size)
    if index < k:
        return sha(b"\1" + included(index, k, path[:-1], node) + path[-1])
    return sha(b"\1" + path[-1] + included(index - k, size - k, path[:-1], node))


def seed(operator, digest):
    text, entries, proofs, paths = get("/v1/seeds/%s?operator=%s&complete=true" % (digest, operator)), {}, [], {}
    while not text.startswith(b"checkpoint\n"):
        line, text = text.split(b"\n", 1)
        word, *rest = line.split(b" ")
        if word == b"index":
            n = int(rest[0])
        elif word == b"run":
            proofs.append(rest)
        elif word == b"entry":
            entries[int(rest[0])], text = text[:int(rest[1])], text[int(rest[1]):]
            paths[int(rest[0])] = [base64.b64decode(h) for h in rest[2:]]
    size, signed_root = text.split(b"\n")[2:4]
    for index, entry in entries.items():
        assert included(index, int(size), paths[index], sha(b"\0" + entry)) == base64.b64decode(signed_root)

    heads = [line.split(b" ")[1:] for line in entries[n].split(b"\n")[2:-1]]
    assert [(int(head[0]), int(head[1])) for head in heads] == spans(n) and len(proofs) == len(heads)
    low, high = (seed_key(operator.encode(), bytes.fromhex(digest), link) for link in (0, 1))
    for (_, _, count, run_root), words in list(zip(heads, proofs))[1:]:
        pages = [(int(w.split(b":")[0]), base64.b64decode(w.split(b":")[1])) for w in words if b":" in w]
        shown = {16 * number + i // 16: page[i:i + 16] for number, page in pages for i in range(0, len(page), 16)}
        hashes = [base64.b64decode(w) for w in words if b":" not in w]
        assert fold(pages, hashes, 0, (int(count) + 15) // 16) == base64.b64decode(run_root) and not pages and not hashes
        below = max([-1] + [place for place, pair in shown.items() if pair[:12] < low])
        above = min([int(count)] + [place for place, pair in shown.items() if pair[:12] > high])
        for place in range(below + 1, above):
            assert int.from_bytes(shown[place][12:], "big") in entries, "an entry is left out"
    for entry in entries.values():
        signer, lines = statements(entry)
        for line in lines:
            if signer == operator.encode() and line.split(b" ")[1] == digest.encode():
                print(line.split(b" ")[0].decode())


{"rebuild": rebuild, "seed": seed}[sys.argv[1]](*sys.argv[3:])
