::  Arms under the labels that no kernel has, since desks bring them.
::  They are as plain as can be, to be the yardstick for their jets.
::
=>  |%
    +$  bays  [pos=@ud data=octs]
    +$  bits  [num=@ud bit=@ sea=bays]
    ::  The symbol for each [length code] of a Huffman code.
    +$  codes  (map [@ud @ud] @ud)
    ::
    ++  lore
      ~%  %lore  ..part  ~
      |=  text=@t
      ^-  (list @t)
      =/  rest=tape  (trip text)
      |-
      ?~  at=(find "\0a" rest)  [(crip rest) ~]
      [(crip (scag u.at rest)) $(rest (slag +(u.at) rest))]
    --
::  Beside the subject and not around it, as an import is.
::
=+  ~%  %bytestream-v0  ..part  ~
    |%
    ++  rip-octs
      ~/  %rip-octs
      |=  a=octs
      ^-  (list @)
      ?:  =(0 p.a)  ~
      [(end 3 q.a) $(a [(dec p.a) (rsh 3 q.a)])]
    ::
    ++  cat-octs
      ~/  %cat-octs
      |=  [a=octs b=octs]
      ^-  octs
      [(add p.a p.b) (can 3 a b ~)]
    ::
    ++  can-octs
      ~/  %can-octs
      |=  all=(list octs)
      ^-  octs
      [(roll (turn all head) add) (can 3 all)]
    ::
    ++  find-byte
      ~/  %find-byte
      |=  [byte=@ sea=bays]
      ^-  (unit @ud)
      ?:  (gte pos.sea p.data.sea)  ~
      ?:  =(byte (cut 3 [pos.sea 1] q.data.sea))  `pos.sea
      $(pos.sea +(pos.sea))
    ::
    ++  seek-byte
      ~/  %seek-byte
      |=  [byte=@ sea=bays]
      ^-  [(unit @ud) bays]
      =/  at  (find-byte byte sea)
      [at (fall at pos.sea) data.sea]
    ::
    ++  skip-line
      ~/  %skip-line
      |=  sea=bays
      ^-  bays
      [?~(at=(find-byte 10 sea) p.data.sea +(u.at)) data.sea]
    ::
    ++  read-octs
      ~/  %read-octs
      |=  [count=@ud sea=bays]
      ^-  [octs bays]
      =/  next  (add pos.sea count)
      ?>  (lte next p.data.sea)
      [[count (cut 3 [pos.sea count] q.data.sea)] next data.sea]
    ::
    ++  read-byte
      ~/  %read-byte
      |=  sea=bays
      ^-  [@ bays]
      =^  one=octs  sea  (read-octs 1 sea)
      [q.one sea]
    ::
    ++  chunk
      ~/  %chunk
      |=  [size=@ud sea=bays]
      ^-  (list octs)
      ?:  |(=(0 size) =(pos.sea p.data.sea))  ~
      =^  one  sea  (read-octs (min size (sub p.data.sea pos.sea)) sea)
      [one $]
    ::
    ++  extract
      ~/  %extract
      |=  [sea=bays choose=$-(bays [@ud @ud])]
      ^-  [(list octs) bays]
      =|  taken=(list octs)
      |-
      =/  [gap=@ud count=@ud]  ?:((gte pos.sea p.data.sea) [0 0] (choose sea))
      ?:  &(=(0 gap) =(0 count))  [(flop taken) sea]
      =^  one  sea  (read-octs count sea(pos (add pos.sea gap)))
      $(taken ?:(=(0 count) taken [one taken]))
    ::
    ++  fuse-extract
      ~/  %fuse-extract
      |=  [sea=bays choose=$-(bays [@ud @ud])]
      ^-  [octs bays]
      =^  taken  sea  (extract sea choose)
      [(can-octs taken) sea]
    ::
    ++  need-bits
      ~/  %need-bits
      |=  [count=@ud in=bits]
      ^-  bits
      ?:  (gte num.in count)  in
      =^  byte  sea.in  (read-byte sea.in)
      $(num.in (add 8 num.in), bit.in (add bit.in (lsh [0 num.in] byte)))
    ::
    ++  drop-bits
      ~/  %drop-bits
      |=  [count=@ud in=bits]
      ^-  bits
      [(sub num.in (min count num.in)) (rsh [0 count] bit.in) sea.in]
    ::
    ++  peek-bits
      ~/  %peek-bits
      |=  [count=@ud in=bits]
      ^-  @
      ?>  (lte count num.in)
      (end [0 count] bit.in)
    ::
    ++  read-bits
      ~/  %read-bits
      |=  [count=@ud in=bits]
      ^-  [@ bits]
      [(peek-bits count in) (drop-bits count in)]
    ::
    ++  byte-bits
      ~/  %byte-bits
      |=  in=bits
      ^-  bits
      (drop-bits (mod num.in 8) in)
    --
~%  %zlib-v0  ..part  ~
|%
++  take  |=([count=@ud in=bits] (read-bits count (need-bits count in)))
::
++  make-codes
  |=  lengths=(list @ud)
  =/  [size=@ud code=@ud symbol=@ud rest=(list @ud) out=codes]  [1 0 0 lengths ~]
  |-  ^-  codes
  ?:  =(16 size)  out
  ?~  rest  $(size +(size), code (mul 2 code), symbol 0, rest lengths)
  ?.  =(size i.rest)  $(symbol +(symbol), rest t.rest)
  $(symbol +(symbol), rest t.rest, code +(code), out (~(put by out) [size code] symbol))
::
++  take-symbol
  |=  [all=codes in=bits]
  =|  [size=@ud code=@ud]
  |-  ^-  [@ud bits]
  ?^  found=(~(get by all) size code)  [u.found in]
  ?<  =(15 size)
  =^  next  in  (take 1 in)
  $(size +(size), code (add next (mul 2 code)))
::
++  fixed-codes
  ^~  ^-  [codes codes]
  :_  (make-codes (reap 30 5))
  (make-codes :(weld (reap 144 8) (reap 112 9) (reap 24 7) (reap 8 8)))
::
++  take-codes
  |=  in=bits
  ^-  [[codes codes] bits]
  =^  counts  in  (take 14 in)
  =/  first  (add 257 (end [0 5] counts))
  =/  total  :(add first 1 (cut 0 [5 5] counts))
  =/  order=(list @)  ~[16 17 18 0 8 7 9 6 10 5 11 4 12 3 13 2 14 1 15]
  =.  order  (scag (add 4 (rsh [0 10] counts)) order)
  =/  sizes=(list @ud)  (reap 19 0)
  |-
  ?^  order
    =^  size  in  (take 3 in)
    $(order t.order, sizes (snap sizes i.order size))
  =/  coding  (make-codes sizes)
  =|  seen=(list @ud)
  |-
  ?:  =(total (lent seen))
    [[(make-codes (scag first (flop seen))) (make-codes (slag first (flop seen)))] in]
  =^  symbol  in  (take-symbol coding in)
  ?:  (lth symbol 16)  $(seen [symbol seen])
  =^  extra  in  (take ?:(=(16 symbol) 2 ?:(=(17 symbol) 3 7)) in)
  =/  run  (add extra ?:(=(18 symbol) 11 3))
  $(seen (weld `(list @ud)`(reap run ?:(=(16 symbol) (snag 0 seen) 0)) seen))
::
::  Lengths come in groups of four symbols, and distances in groups of two.
::  Each group after the second takes one more extra bit.
::
++  take-number
  |=  [symbol=@ud group=@ud in=bits]
  ^-  [@ud bits]
  ?:  (lth symbol group)  [symbol in]
  =/  width  (dec (div symbol group))
  =^  extra  in  (take width in)
  [(add extra (lsh [0 width] (add group (mod symbol group)))) in]
::
++  take-symbols
  |=  [[literals=codes distances=codes] out=octs in=bits]
  ^-  [octs bits]
  =^  symbol  in  (take-symbol literals in)
  ?:  =(256 symbol)  [out in]
  ?:  (lth symbol 256)  $(out (cat-octs out 1 symbol))
  =^  length  in  ?:(=(285 symbol) [255 in] (take-number (sub symbol 257) 4 in))
  =^  far  in  (take-symbol distances in)
  =^  distance  in  (take-number far 2 in)
  =/  left  (add 3 length)
  |-
  ?:  =(0 left)  ^$
  $(left (dec left), out (cat-octs out 1 (cut 3 [(sub p.out +(distance)) 1] q.out)))
::
++  inflate
  |=  sea=bays
  =/  [out=octs in=bits]  [[0 0] 0 0 sea]
  |-  ^-  [octs bays]
  =^  head  in  (take 3 in)
  =^  more=octs  in
    ?+    (rsh 0 head)  !!
        %0
      =^  length  in  (take 32 (byte-bits in))
      ?>  =(0xffff (mix (end 4 length) (rsh 4 length)))
      =^  stored  sea.in  (read-octs (end 4 length) sea.in)
      [(cat-octs out stored) in]
    ::
        %1  (take-symbols fixed-codes out in)
        %2  =^(both in (take-codes in) (take-symbols both out in))
    ==
  ?:(=(1 (end 0 head)) [more sea.in] $(out more))
::
++  decompress-zlib
  ~/  %decompress-zlib
  |=  sea=bays
  ^-  [octs bays]
  =^  head=octs  sea  (read-octs 2 sea)
  ?>  &(=(8 (dis 0x208f q.head)) =(0 (mod (rev 3 head) 31)))
  =^  out  sea  (inflate sea)
  =^  sum=octs  sea  (read-octs 4 sea)
  ?>  =((rev 3 sum) (adler32:adler:checksum out))
  [out sea]
::
::  For a header with no optional fields.
::
++  decompress-gzip
  ~/  %decompress-gzip
  |=  sea=bays
  ^-  [octs bays]
  =^  head=octs  sea  (read-octs 10 sea)
  ?>  =(0x8.8b1f (end 5 q.head))
  =^  out=octs  sea  (inflate sea)
  =^  sum=octs  sea  (read-octs 8 sea)
  ?>  =(q.sum (rep 5 (crc32:crc:checksum out) p.out ~))
  [out sea]
--
