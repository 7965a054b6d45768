"""Chinese, in Simplified or Traditional characters."""

from newslink.models.languages import (
    Cues,
    LanguageProfile,
    NameForms,
    PresetModels,
    ShippedRecognizer,
)
from newslink.models.languages.zh_roles import ROLE_FORMS

# Work and stations in life that seldom make anyone famous, in both scripts.
_ROLES = """
    村民 居民 市民 农民 農民 渔民 漁民 牧民 工人 农民工 骑手 騎手 快递员 快遞員 外卖员
    外賣員 司机 司機 保安 护士 護士 学生 學生 考生 店主 摊主 攤主 店员 店員 厨师 廚師
    游客 遊客 乘客 旅客 顾客 顧客 网友 網友 业主 業主 车主 車主 患者 男子 女子 小伙 老人
    志愿者 志願者 义工 義工 民警 辅警 消防员 消防員 种植户 养殖户 嫌疑人 被告人
"""

_ROLE = "|".join(_ROLES.split())

_CUES = Cues(
    list_separator="[、和与與及]",
    owner_link="的?",
    private_before=_ROLE,
    private_after=r"[（(]化名[)）]"
    rf"|(?:，?今年\d+[岁歲])?[是，]是?\p{{Han}}{{0,8}}一[名位个個]\p{{Han}}{{0,6}}(?:{_ROLE})[，。]",
    titles={
        **dict.fromkeys(("总统", "總統"), "president"),
        **dict.fromkeys(("总理", "總理", "首相"), "prime minister"),
        **dict.fromkeys(("王储", "王儲"), "crown prince"),
        **dict.fromkeys(("国王", "國王"), "king"),
        **dict.fromkeys(("外长", "外長", "外交部长", "外交部長"), "foreign minister"),
        **dict.fromkeys(("参议员", "參議員"), "senator"),
        **dict.fromkeys(("教皇", "教宗"), "pope"),
    },
    title_run="(?:{title})(?:[兼、](?:{title}))*",
)

_FAMILY_NAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚"
    "沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔向常汤"
    "康易乔赖文施洪温柯萧傅"
    "习华俞章鲁葛伍申尤毕聂焦邢路岳齐梅庄辛管祝左涂谷祁时舒耿牟卜詹关苗凌费纪靳盛童甄项曲成游阳裴席卫查屈鲍"
)
# A body's name is generic if it is made of these alone, and ends in one of the next.
_PORTFOLIOS = """
    国家 中央 联邦 最高 高等 中级 地方 人民 国民 宪法 省 市 县 区 州 镇 外交 外务 国防 内政 内务
    财政 商务 司法 教育 卫生 健康 交通 运输 能源 农业 农村 经济 贸易 工业 劳动 环境 生态 文化 旅游
    文旅 移民 情报 安全 公安 警察 交警 消防 救援 应急 管理 紧急情况 气象 统计 税务 海关 民航 选举
    市场 监管 监督 检察 民政 总统 总理 首相 总参谋 参议 众议 上议 下议 和 总 分 事务 发展 改革
"""
_BODIES = """
    部 局 厅 署 府 院 委 委员会 法院 议会 国会 内阁 政府 央行 银行 派出所 大队 支队 海军 空军
    陆军 警卫队 大使馆
"""
_NAME_FORMS = NameForms(
    affixes=(
        r"(?<=\p{Han}{2})(?:市|省|县|州|区|地区|公司|集团|队|政府|人)$",
        r"(?<=\p{Han}{2})(?:集团|控股|科技|股份|有限|责任|公司)+$",
    ),
    generic_name=f"(?:{'|'.join(_PORTFOLIOS.split())})*(?:{'|'.join(_BODIES.split())})",
    unspaced_full_name=f"[{_FAMILY_NAMES}]..?",
)

PROFILE = LanguageProfile(
    code="zh",
    synonyms=("zho", "chi", "cmn", "yue", "cn", "chinese"),
    script=r"\p{Han}",
    cues=_CUES,
    name_forms=_NAME_FORMS,
    role_forms=ROLE_FORMS,
    markers=tuple("的了在是和为為对對于於"),
    recognizers={
        "web": ShippedRecognizer("ner-zh-web"),
        "accurate": ShippedRecognizer("ner-zh", head="web"),
        "msra": ShippedRecognizer("ner-zh", head="msra"),
        "peoples-daily": ShippedRecognizer("ner-zh", head="peoples-daily"),
    },
    presets={
        "fast": PresetModels("web", "linker-zh"),
        "accurate": PresetModels("accurate", "linker-zh"),
    },
)
