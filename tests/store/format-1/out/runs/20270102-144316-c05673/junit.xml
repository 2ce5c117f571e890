<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="6" failures="3" errors="0" name="evcore">
  <testsuite tests="6" failures="3" errors="0" name="stored" skipped="0">
    <properties>
      <property name="run" value="20270102-144316-c05673" />
      <property name="candidate" value="ollama/smollm2:135m-q4_K_M" />
      <property name="model" value="ollama/smollm2:135m-q4_K_M" />
      <property name="digest" value="6c3a7f42ca25960c0bbbb42b64dc58e78c7037ccad0b2e43a6530bc2e84b26da" />
      <property name="size" value="134.52M" />
      <property name="quantization" value="Q4_K_M" />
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
      <failure message="Too few cases to tell whether match fell by more than 0.05: 5 of 20 cases got worse and 0 better; about 4 more cases would settle it.">Too few cases to tell whether match fell by more than 0.05: 5 of 20 cases got worse and 0 better; about 4 more cases would settle it.
Too few cases to tell whether judge fell by more than 0.05: 3 of 20 cases got worse and 3 better; about 450 more cases would settle it.
Changed: model: ollama/smollm2:360m-q8_0 -&gt; ollama/smollm2:135m-q4_K_M
Changed: quantization: Q8_0 -&gt; Q4_K_M
Changed: size: 361.82M -&gt; 134.52M
Changed: digest: e55ec1483f63 -&gt; 6c3a7f42ca25</failure>
    </testcase>
    <testcase classname="stored.run" name="every case is answered">
      <system-out>0 errors</system-out>
    </testcase>
    <testcase classname="stored.scores" name="match is measured">
      <system-out>mean 0.700; 20 scored, 0 unscored</system-out>
    </testcase>
    <testcase classname="stored.scores" name="judge is measured">
      <system-out>mean 0.700; 20 scored, 0 unscored</system-out>
    </testcase>
    <testcase classname="stored.baseline" name="match is no worse">
      <failure message="inconclusive: -0.250 (-0.469 to -0.049); 5 worse, 0 better">inconclusive: -0.250 (-0.469 to -0.049); 5 worse, 0 better
switzerland: 1.000 -&gt; 0.000
ecuador: 1.000 -&gt; 0.000
uruguay: 1.000 -&gt; 0.000
senegal: 1.000 -&gt; 0.000
uganda: 1.000 -&gt; 0.000 (cut off)</failure>
    </testcase>
    <testcase classname="stored.baseline" name="judge is no worse">
      <failure message="inconclusive: 0.000 (-0.258 to +0.258); 3 worse, 3 better">inconclusive: 0.000 (-0.258 to +0.258); 3 worse, 3 better
slovenia: 1.000 -&gt; 0.000
ecuador: 1.000 -&gt; 0.000
mongolia: 1.000 -&gt; 0.000</failure>
    </testcase>
  </testsuite>
</testsuites>
