::  An agent that keeps the last JSON or text that it was poked with, and tells its subscribers.
::
/+  default-agent
=|  last=json
^-  agent:gall
|_  =bowl:gall
+*  this  .
    def   ~(. (default-agent this %|) bowl)
++  on-poke
  |=  [=mark =vase]
  =.  last  ?:(=(%json mark) !<(json vase) [%s !<(@t vase)])
  [[%give %fact ~[/all] %json !>(last)]~ this]
++  on-watch  |=(path `this)
++  on-peek   |=(path ``json+!>(last))
++  on-save   !>(last)
++  on-load   |=(old=vase `this(last !<(json old)))
++  on-init   on-init:def
++  on-leave  on-leave:def
++  on-agent  on-agent:def
++  on-arvo   on-arvo:def
++  on-fail   on-fail:def
--
