{%- macro party() -%}
{% if person %}<individualName><surName>{{ person }}</surName></individualName>{% endif -%}
{% if publisher %}<organizationName>{{ publisher }}</organizationName>{% endif -%}
{% if email %}<electronicMailAddress>{{ email }}</electronicMailAddress>{% endif -%}
{%- endmacro -%}
<?xml version="1.0" encoding="UTF-8"?>
<eml:eml xmlns:eml="eml://ecoinformatics.org/eml-2.1.1" packageId="{{ package }}" system="http://gbif.org" scope="system" xml:lang="en">
  <dataset>
    <title>{{ title }}</title>
    <creator>{{ party() }}</creator>
    <metadataProvider>{{ party() }}</metadataProvider>
    <pubDate>{{ date }}</pubDate>
    <language>en</language>
    <abstract><para>{{ description }}</para></abstract>
    {%- if licence %}
    <intellectualRights><para>This work is licensed under a <ulink url="{{ licence[2]|safe }}"><citetitle>{{ licence[1] }}</citetitle></ulink>.</para></intellectualRights>
    {%- endif %}
    <contact>{{ party() }}</contact>
  </dataset>
</eml:eml>
