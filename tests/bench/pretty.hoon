::  The pretty-printer: typed values to tanks, and tanks to lines, as the dojo does.
=/  sample
  |=  i=@
  :*  owner=`@p`(mul i 1.009)
      since=`@da`(add ~2022.2.2 (mul i ~h5))
      items=(turn (gulf 1 8) |=(n=@ [id=`@ux`(mul n i) name=(cat 3 'item-' (add 'a' n)) ok=&]))
      index=(malt (turn (gulf 1 5) |=(n=@ [`@ud`(add n i) `path`/app/store])))
      note=`(unit tape)``"a short note"
  ==
=|  [i=@ out=@]
|-  ^-  @
?:  =(i 1.000)  out
$(i +(i), out (mug out (wash [0 (add 30 (mod i 50))] (sell !>((sample i))))))
