::  Molds as validators: untyped nouns checked against recursive types, and a few refused.
=>  |%
    +$  content
      $%  [%text text=@t]
          [%mention =ship]
          [%link url=@t title=(unit @t)]
          [%code lang=?(%hoon %c %js) lines=(list @t)]
      ==
    +$  post  [author=ship sent=@da contents=(list content) tags=(set term)]
    +$  node  $~([*post ~] [=post replies=(list node)])
    --
=/  thread
  |=  [seed=@ depth=@]
  ^-  node
  :-  :^  `@`(mod seed 256)  (add ~2021.1.1 (mul seed ~m1))
        ~[text+'hello' mention+`@`seed link+['urbit.org' `'home'] code+[%hoon ~['|=' 'a']]]
      (silt `(list term)`~[%news %dev])
  ?:  =(0 depth)  ~
  (turn (gulf 1 3) |=(n=@ ^$(seed (add n (mul seed 3)), depth (dec depth))))
=|  [i=@ out=@]
|-  ^-  @
?:  =(i 1.000)  out
=/  raw=*  (thread i 4)
=/  bad    ((soft content) [%code ?:(=(0 (mod i 2)) %c %rust) ~])
$(i +(i), out (mug out bad ;;(node raw)))
