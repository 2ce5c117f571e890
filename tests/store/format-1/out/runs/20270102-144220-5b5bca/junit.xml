<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="0" errors="0" name="evcore">
  <testsuite tests="4" failures="0" errors="0" name="stored" skipped="0">
    <properties>
      <property name="run" value="20270102-144220-5b5bca" />
      <property name="candidate" value="ollama/smollm2:360m-q8_0" />
      <property name="model" value="ollama/smollm2:360m-q8_0" />
      <property name="digest" value="e55ec1483f630af61b8f1810a2192a2903085c3fa54087eb09df25757036e8ad" />
      <property name="size" value="361.82M" />
      <property name="quantization" value="Q8_0" />
      <property name="template" value="031fc26d97c8" />
      <property name="built-in system prompt" value="7ebf0100ea78" />
      <property name="built-in parameters" value="num_thread 1, stop &quot;&lt;|im_end|&gt;&quot;, stop &quot;&lt;|im_start|&gt;&quot;" />
      <property name="server" value="ollama" />
      <property name="server version" value="0.24.0" />
      <property name="temperature" value="0.0" />
      <property name="seed" value="42" />
      <property name="max_tokens" value="24" />
      <property name="repeat_penalty" value="1.0" />
      <property name="prompt" value="brief@v1 (f11700b7f926)" />
      <property name="dataset" value="b6bd401057c940c9" />
    </properties>
    <testcase classname="stored.run" name="verdict">
      <system-out>Measured 20 cases, with nothing to check against: match 0.95, judge 0.7.</system-out>
    </testcase>
    <testcase classname="stored.run" name="every case is answered">
      <system-out>0 errors</system-out>
    </testcase>
    <testcase classname="stored.scores" name="match is measured">
      <system-out>mean 0.950; 20 scored, 0 unscored</system-out>
    </testcase>
    <testcase classname="stored.scores" name="judge is measured">
      <system-out>mean 0.700; 20 scored, 0 unscored</system-out>
    </testcase>
  </testsuite>
</testsuites>
