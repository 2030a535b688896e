::  The inputs of cases.tsv. `packed` is the gzip of hoon.hoon.
::
=/  source=octs  -:(decompress-gzip 0 packed)
=/  zlib-of
  |=  [gzip=octs plain=octs]
  =/  size  (sub p.gzip 18)
  (can-octs 2^0x9c78 size^(cut 3 [10 size] q.gzip) 4^(rev 3 4 (adler32:adler:checksum plain)) ~)
=/  gzip-1=octs  24^0x8.5283.0fe8.0043.044a.4c4b.0302.0000.0000.0008.8b1f
=/  random  |=([seed=@ bytes=@] (con (bex (dec (mul 8 bytes))) (~(raw og seed) (mul 8 bytes))))
=/  numbers  |=([seed=@ count=@] `(list @)`(rip [0 30] (~(raw og seed) (mul 30 count))))
=/  to-map  |=(keys=(list @) (malt (turn keys |=(key=@ [key key]))))
=/  to-json
  |=  keys=(list @)
  ^-  json
  a+(turn keys |=(key=@ (pairs:enjs:format id+(numb:enjs:format key) name+s+(scot %uv key) ~)))
=/  [list-1=(list @) list-2=(list @)]  [(numbers 1 8) (numbers 2 100.000)]
=/  [other-1=(list @) other-2=(list @)]  [(numbers 3 8) (numbers 4 100.000)]
=/  [word=@ atom-1=@ atom-2=@]  [(random 5 4) (random 6 32) (random 7 1.048.576)]
=/  sealed  |=(text=@ (~(en sivc:aes:crypto atom-1 ~[word]) text))
=/  [seed=@ hash=@]  [(random 8 31) (random 9 31)]
=/  point  (puck:ed:crypto seed)
=+  :*  word=word  seed=seed  hash=hash  point=point  source=source  ed=ed:crypto  curve=secp256k1:secp:crypto
        atom-1=atom-1  atom-2=atom-2  next-2=+(atom-2)
        half-1=(random 10 16)  half-2=(random 11 1.048.575)
        wide=(random 12 32.768)  narrow=(random 13 16.384)  page=(random 14 1.024)
        octs-1=[32 atom-1]  octs-2=[1.048.576 atom-2]
        list-1=list-1  list-2=list-2  other-1=other-1  other-2=other-2
        map-1=(to-map list-1)  map-2=(to-map list-2)
        more-1=(to-map other-1)  more-2=(to-map other-2)
        set-1=(silt list-1)  set-2=(silt list-2)
        also-1=(silt other-1)  also-2=(silt other-2)
        pairs-1=(turn list-1 (lead 4))  pairs-2=(turn list-2 (lead 4))
        lists-1=(reap 4 list-1)  lists-2=(reap 10.000 list-1)
        jam-1=(jam list-1)  jam-2=(jam list-2)  mat-2=q:(mat atom-2)
        tape-1="a few words."  tape-2=`tape`(zing (reap 5.000 "a few words."))
        lines-1='two short\0alines\0a'  lines-2=(to-wain:format q.source)
        json-1=(to-json (scag 1 list-1))  json-2=(to-json (scag 10.000 list-2))
        text-1=(en:json:html (to-json (scag 1 list-1)))
        text-2=(en:json:html (to-json (scag 10.000 list-2)))
        hex-1=(en:base16:mimes:html 32 atom-1)  hex-2=(en:base16:mimes:html 1.048.576 atom-2)
        decimal-2=(scot %ud (random 14 1.024))
        sealed-1=(sealed atom-1)  sealed-2=(sealed atom-2)
        keys=(luck:ed:crypto seed)
        signed-1=(sign:ed:crypto atom-1 seed)  signed-2=(sign:ed:crypto atom-2 seed)
        ecdsa=(ecdsa-raw-sign:secp256k1:secp:crypto hash seed)
        schnorr=(sign:schnorr:secp256k1:secp:crypto seed hash 0)
        x-only=x:(priv-to-pub:secp256k1:secp:crypto seed)
        gzip-1=gzip-1  gzip-2=packed
        zlib-1=(zlib-of gzip-1 -:(decompress-gzip 0 gzip-1))  zlib-2=(zlib-of packed source)
        plot-1=`plot`[[0 [2 1] [3 5] ~] 3 [4 word] [16 hash] ~]
        plot-2=`plot`[[0 [2 1] [3 5] ~] 3 (turn (scag 1.000 list-2) |=(@ [1.024 (random 14 1.024)]))]
        gene=(ream '|=(a=(list @) (roll (turn a dec) add))')
        library=-:!>(..zuse)
        arms=`(map term hoon)`(malt (turn (scag 50 list-2) |=(key=@ [`@tas`key *hoon])))
    ==
