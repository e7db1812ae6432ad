{%- macro table() -%}
encoding="UTF-8" fieldsTerminatedBy="\t" linesTerminatedBy="\n" fieldsEnclosedBy="" ignoreHeaderLines="1"
{%- endmacro -%}
<?xml version="1.0" encoding="UTF-8"?>
<archive xmlns="http://rs.tdwg.org/dwc/text/" metadata="eml.xml">
  <core {{ table() }} rowType="http://rs.tdwg.org/dwc/terms/Occurrence">
    <files><location>occurrence.txt</location></files>
    <id index="{{ id }}"/>
    {%- for term in terms %}
    <field index="{{ loop.index0 }}" term="http://rs.tdwg.org/dwc/terms/{{ term }}"/>
    {%- endfor %}
  </core>
  <extension {{ table() }} rowType="http://rs.tdwg.org/dwc/terms/Identification">
    <files><location>identification.txt</location></files>
    <coreid index="0"/>
    {%- for term in identification %}
    <field index="{{ loop.index }}" term="http://rs.tdwg.org/dwc/terms/{{ term }}"/>
    {%- endfor %}
  </extension>
</archive>
